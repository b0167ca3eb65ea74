package io.github.ulda4j.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads an export. It uses a length only after its checksum, and gives the end of the records only
 * after it has seen the end of the file, so that storage commits nothing of a bad one.
 */
final class ExportReader implements OwnershipStorage.Source {
  /** A record with a higher version could overflow a long when it is updated further. */
  private static final long MAX_VERSION = 1L << 62;

  private static final long MAX_TIME = Instant.parse("9999-12-31T23:59:59.999Z").toEpochMilli();
  private static final int MAX_ARRAY = Integer.MAX_VALUE - 8;

  private final InputStream in;
  private final CRC32C checksum = new CRC32C();
  private final long maxPayload;
  private final boolean keepsLifetimes;
  private final Progress progress;
  private final long format;
  private boolean ended;

  ExportReader(InputStream in, StorageAdapter target, Progress progress) throws IOException {
    this.in = new BufferedInputStream(in, ExportFormat.BUFFER_BYTES);
    this.maxPayload = Math.min(target.maxRecordBytes(), MAX_ARRAY);
    this.keepsLifetimes = target.expiry().isPresent();
    this.progress = progress;
    requireMagic();
    format = Integer.toUnsignedLong(section(4).getInt());
    if (format > ExportFormat.VERSION) {
      throw refusal(
          "a newer release wrote the file (export format "
              + format
              + "; this release knows "
              + ExportFormat.VERSION
              + ")");
    }
    if (format == 0) {
      throw damaged();
    }
  }

  @Override
  public @Nullable PortableRecord next() throws IOException {
    if (ended) {
      return null;
    }
    ByteBuffer head = section(ExportFormat.headBytes(format));
    if (head.get() == ExportFormat.RECORD) {
      PortableRecord record = record(head);
      progress.add(record.resource());
      return record;
    }
    if (!head.rewind().equals(ExportFormat.end(format, progress.records()))) {
      throw damaged();
    }
    if (in.read() >= 0) {
      throw refusal("the file goes on after the end of the export");
    }
    ended = true;
    progress.report();
    return null;
  }

  private PortableRecord record(ByteBuffer head) throws IOException {
    long id = head.getLong();
    long version = head.getLong();
    long time = head.getLong();
    int witnessLength = Byte.toUnsignedInt(head.get());
    int ownerLength = Short.toUnsignedInt(head.getShort());
    long payloadLength = Integer.toUnsignedLong(head.getInt());
    long end = format == 1 ? ExportFormat.NO_END : head.getLong();
    requireValid(id > 0, "ID");
    requireValid(version >= 0 && version <= MAX_VERSION, "version");
    requireValid(time >= 0 && time <= (ownerLength == 0 ? 0 : MAX_TIME), "time of last write");
    requireValid(end >= ExportFormat.NO_END && end <= MAX_TIME, "time of expiry");
    requireValid(witnessLength > 0 && witnessLength <= Limit.WITNESS_BYTES.maximum(), "witness");
    if (end != ExportFormat.NO_END && !keepsLifetimes) {
      throw badRecord("a lifetime, and this storage keeps none");
    }
    if (payloadLength > maxPayload) {
      throw badRecord(payloadLength + " bytes, and this storage takes at most " + maxPayload);
    }
    byte[] witness = content(witnessLength);
    byte[] owner = content(ownerLength);
    byte[] payload = content((int) payloadLength);
    requireChecksum();
    Instant expiresAt = end == ExportFormat.NO_END ? null : Instant.ofEpochMilli(end);
    return ownerLength == 0
        ? new PortableRecord(new Resource(id, witness, payload, version), null, expiresAt)
        : new PortableRecord(
            new Resource(id, witness, payload, version, owner(owner)),
            Instant.ofEpochMilli(time),
            expiresAt);
  }

  private String owner(byte[] name) throws IOException {
    try {
      return Ownership.requireValidOwner(
          UTF_8.newDecoder().decode(ByteBuffer.wrap(name)).toString());
    } catch (CharacterCodingException | IllegalArgumentException invalid) {
      throw badRecord("an invalid owner");
    }
  }

  /** A JVM may log lines to standard output before its program can write an export there. */
  private void requireMagic() throws IOException {
    byte[] magic = ExportFormat.magic();
    byte[] start = peek(magic.length);
    // A file that ends within the magic is refused later, as cut short.
    if (!Arrays.equals(start, Arrays.copyOf(magic, start.length))) {
      do {
        skipLineOfText();
        start = peek(magic.length);
      } while (!Arrays.equals(start, magic));
    }
    in.skipNBytes(start.length);
    checksum.update(start);
  }

  private byte[] peek(int length) throws IOException {
    in.mark(length);
    byte[] bytes = in.readNBytes(length);
    in.reset();
    return bytes;
  }

  private void skipLineOfText() throws IOException {
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next <= 0) {
        throw refusal("the file is not a ulda4j export");
      }
    }
  }

  private ByteBuffer section(int length) throws IOException {
    byte[] content = content(length);
    requireChecksum();
    return ByteBuffer.wrap(content);
  }

  private byte[] content(int length) throws IOException {
    byte[] content = read(length);
    checksum.update(content);
    return content;
  }

  private void requireChecksum() throws IOException {
    if (ByteBuffer.wrap(read(4)).getInt() != (int) checksum.getValue()) {
      throw damaged();
    }
  }

  /** {@code readNBytes} allocates as bytes arrive, so even a forged length costs no memory. */
  private byte[] read(int length) throws IOException {
    byte[] bytes = in.readNBytes(length);
    if (bytes.length < length) {
      throw refusal("the file is cut short after " + progress.records() + " records");
    }
    return bytes;
  }

  private void requireValid(boolean valid, String field) throws IOException {
    if (!valid) {
      throw badRecord("an invalid " + field);
    }
  }

  private IOException badRecord(String fault) {
    return refusal("record number " + (progress.records() + 1) + " of the file has " + fault);
  }

  private IOException damaged() {
    return refusal("the file is damaged after " + progress.records() + " records");
  }

  private static IOException refusal(String reason) {
    return new IOException("nothing was imported: " + reason);
  }
}
