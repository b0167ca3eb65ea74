package io.github.ulda4j.admin;

import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/** Makes export files, and describes records for comparison. */
final class Exports {
  /** What the fixture of the first format holds. */
  static final List<PortableRecord> SAMPLE =
      List.of(
          new PortableRecord(new Resource(1, new byte[] {1}, new byte[0]), null),
          new PortableRecord(new Resource(2, counting(167), counting(256), 7), null),
          new PortableRecord(
              new Resource(Long.MAX_VALUE, new byte[] {2, 3}, new byte[] {97, 98, 99}, 3, "zoë"),
              Instant.ofEpochMilli(1_700_000_000_123L)));

  /** What the fixture of the second format holds. */
  static final List<PortableRecord> WITH_LIFETIMES =
      List.of(
          SAMPLE.get(0),
          new PortableRecord(
              SAMPLE.get(1).resource(), null, Instant.parse("9999-12-31T23:59:59.999Z")),
          new PortableRecord(
              SAMPLE.get(2).resource(),
              SAMPLE.get(2).writtenAt(),
              Instant.parse("2999-01-02T03:04:05.678Z")));

  static final int HEADER_BYTES = 20;
  static final int HEAD_BYTES = 40;

  private Exports() {}

  static byte[] fileOf(List<PortableRecord> records) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ExportWriter writer = new ExportWriter(out, new Progress(count -> {}));
    for (PortableRecord record : records) {
      writer.accept(record);
    }
    writer.finish();
    return out.toByteArray();
  }

  /** Returns the file with right checksums for whatever its lengths say, as a forger would. */
  static byte[] resealed(byte[] file) {
    ByteBuffer bytes = ByteBuffer.wrap(file.clone());
    CRC32C checksum = new CRC32C();
    boolean more = seal(bytes, checksum, HEADER_BYTES);
    while (more) {
      int head = bytes.position();
      more =
          seal(bytes, checksum, HEAD_BYTES)
              && seal(
                  bytes,
                  checksum,
                  Byte.toUnsignedLong(bytes.get(head + 25))
                      + Short.toUnsignedLong(bytes.getShort(head + 26))
                      + Integer.toUnsignedLong(bytes.getInt(head + 28)));
    }
    return bytes.array();
  }

  private static boolean seal(ByteBuffer bytes, CRC32C checksum, long length) {
    if (length + 4 > bytes.remaining()) {
      return false;
    }
    checksum.update(bytes.array(), bytes.position(), (int) length);
    bytes.position(bytes.position() + (int) length).putInt((int) checksum.getValue());
    return true;
  }

  static List<PortableRecord> stored(StorageAdapter storage) throws Exception {
    List<PortableRecord> records = new ArrayList<>();
    storage.ownership().orElseThrow().export(null, records::add);
    return records;
  }

  static List<String> describe(List<PortableRecord> records) {
    return records.stream().map(Exports::describe).sorted().toList();
  }

  private static String describe(PortableRecord record) {
    Resource row = record.resource();
    HexFormat hex = HexFormat.of();
    return "%d %d %s %s %s %s %s"
        .formatted(
            row.id(),
            row.version(),
            row.owner(),
            record.writtenAt(),
            record.expiresAt(),
            hex.formatHex(row.witness()),
            hex.formatHex(row.payload()));
  }

  private static byte[] counting(int length) {
    byte[] bytes = new byte[length];
    IntStream.range(0, length).forEach(i -> bytes[i] = (byte) i);
    return bytes;
  }
}
