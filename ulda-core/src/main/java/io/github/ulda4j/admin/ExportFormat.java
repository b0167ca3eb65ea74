package io.github.ulda4j.admin;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;

/**
 * The constants of an export, which docs/export-format.md describes. Each checksum covers all the
 * content before it, so a record that is missing or out of place fails the next one.
 */
final class ExportFormat {
  static final int VERSION = 2;
  static final int RECORD = 1;
  private static final byte END = 0;

  /** Stands for the end of a record that never expires. */
  static final long NO_END = -1;

  /** The tag, ID, version and time, and the lengths of the witness, owner and payload. */
  private static final int FIRST_HEAD_BYTES = 1 + 8 + 8 + 8 + 1 + 2 + 4;

  static final int BUFFER_BYTES = 64 << 10;

  private ExportFormat() {}

  static byte[] magic() {
    return "ulda4j-export\r\n\0".getBytes(US_ASCII);
  }

  /** Format 2 adds the time at which the record expires. */
  static int headBytes(long version) {
    return version == 1 ? FIRST_HEAD_BYTES : FIRST_HEAD_BYTES + 8;
  }

  /** The end is as long as a record's head, so that a damaged tag fails its checksum. */
  static ByteBuffer end(long version, long records) {
    return ByteBuffer.allocate(headBytes(version)).put(END).putLong(records).rewind();
  }
}
