package io.github.ulda4j.internal.budget;

/** What things cost on the heap, for charging them to budgets. */
public final class Heap {
  /** A command or a reply, apart from its records. */
  public static final int MESSAGE = 256;

  /** A record on its way through the server, with its stored witness and its encoding. */
  public static final int ROW = 512;

  private static final long REGION = 1 << 20;
  private static final int ARRAY_HEADER = 16;

  private Heap() {}

  /** Returns the heap that a record with a payload of this length needs. */
  public static long row(long payloadLength) {
    return ROW + footprint(payloadLength);
  }

  /**
   * Returns the heap that an array of this length occupies. G1 gives an array of half a region or
   * more whole regions, so a 1,100,000-byte payload takes 2 MiB.
   */
  public static long footprint(long length) {
    long size = length + ARRAY_HEADER;
    return size <= REGION / 2 ? length : (size + REGION - 1) / REGION * REGION;
  }
}
