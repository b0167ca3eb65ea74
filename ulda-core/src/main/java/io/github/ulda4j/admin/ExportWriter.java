package io.github.ulda4j.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.Resource;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.zip.CRC32C;

/**
 * Writes an export. Until it is {@linkplain #finish finished}, an import refuses the file as cut
 * short.
 */
final class ExportWriter implements OwnershipStorage.Sink {
  private final DataOutputStream out;
  private final CRC32C checksum = new CRC32C();
  private final Progress progress;

  ExportWriter(OutputStream out, Progress progress) throws IOException {
    this.out = new DataOutputStream(new BufferedOutputStream(out, ExportFormat.BUFFER_BYTES));
    this.progress = progress;
    section(ExportFormat.magic(), ByteBuffer.allocate(4).putInt(ExportFormat.VERSION).array());
  }

  @Override
  public void accept(PortableRecord record) throws IOException {
    Resource resource = record.resource();
    String name = resource.owner();
    byte[] owner = name == null ? new byte[0] : name.getBytes(UTF_8);
    Instant writtenAt = record.writtenAt();
    Instant expiresAt = record.expiresAt();
    section(
        ByteBuffer.allocate(ExportFormat.headBytes(ExportFormat.VERSION))
            .put((byte) ExportFormat.RECORD)
            .putLong(resource.id())
            .putLong(resource.version())
            .putLong(writtenAt == null ? 0 : writtenAt.toEpochMilli())
            .put((byte) resource.witness().length)
            .putShort((short) owner.length)
            .putInt(resource.payload().length)
            .putLong(expiresAt == null ? ExportFormat.NO_END : expiresAt.toEpochMilli())
            .array());
    section(resource.witness(), owner, resource.payload());
    progress.add(resource);
  }

  void finish() throws IOException {
    section(ExportFormat.end(ExportFormat.VERSION, progress.records()).array());
    out.flush();
    progress.report();
  }

  private void section(byte[]... parts) throws IOException {
    for (byte[] part : parts) {
      checksum.update(part);
      // A file's stream copies each write to native memory, so a large payload goes in pieces.
      for (int at = 0; at < part.length; ) {
        int length = Math.min(ExportFormat.BUFFER_BYTES, part.length - at);
        out.write(part, at, length);
        at += length;
      }
    }
    out.writeInt((int) checksum.getValue());
  }
}
