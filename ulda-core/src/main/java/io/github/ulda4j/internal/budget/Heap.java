package io.github.ulda4j.internal.budget;

/** What bytes really cost. */
public final class Heap {
  private static final long REGION = 1 << 20;
  private static final int ARRAY_HEADER = 16;

  private Heap() {}

  /**
   * Returns the heap that an array of this length occupies. G1 gives an array of half a region or
   * more whole regions, so a 1,100,000-byte payload takes 2 MiB.
   */
  public static long footprint(long length) {
    long size = length + ARRAY_HEADER;
    return size <= REGION / 2 ? length : (size + REGION - 1) / REGION * REGION;
  }
}
