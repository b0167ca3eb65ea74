package io.github.ulda4j.postgres.internal.write;

import io.github.ulda4j.storage.StorageException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.util.ByteStreamWriter;

/**
 * The witnesses and payloads of one write as a single {@code bytea}, with the arrays that index it.
 * Large ones go from the caller's arrays to the socket, where {@code setBytes} would copy them
 * first.
 */
public final class WriteBuffer implements ByteStreamWriter {
  /** The payload size that stands for a deletion. */
  public static final int DELETED = -1;

  /** PostgreSQL takes no message or value of 1 GiB. */
  private static final long MAX_BYTES = 1_000_000_000;

  /** The largest payload leaves space for its witness in the same message. */
  public static final long MAX_PAYLOAD_BYTES = MAX_BYTES - 1024;

  private static final int SEND_BYTES = 128 * 1024;

  public final int[] starts;
  public final int[] witnessSizes;
  public final int[] payloadSizes;

  private final List<byte[]> parts;
  private int entries;
  private int length;

  public WriteBuffer(int capacity) {
    starts = new int[capacity];
    witnessSizes = new int[capacity];
    payloadSizes = new int[capacity];
    parts = new ArrayList<>(2 * capacity);
  }

  public void add(byte[] witness, byte[] payload) {
    if ((long) length + witness.length + payload.length > MAX_BYTES) {
      throw StorageException.full("PostgreSQL takes at most " + MAX_BYTES + " bytes in one write");
    }
    starts[entries] = length;
    witnessSizes[entries] = witness.length;
    payloadSizes[entries++] = payload.length;
    parts.add(witness);
    parts.add(payload);
    length += witness.length + payload.length;
  }

  void addDeletion() {
    starts[entries] = length;
    payloadSizes[entries++] = DELETED;
  }

  @Override
  public int getLength() {
    return length;
  }

  @Override
  public void writeTo(ByteStreamTarget target) throws IOException {
    // In a host's pool the driver buffers only 8 KiB, and each send wakes the database once more.
    OutputStream out =
        new BufferedOutputStream(target.getOutputStream(), Math.min(length + 1, SEND_BYTES));
    for (byte[] part : parts) {
      out.write(part);
    }
    out.flush();
  }
}
