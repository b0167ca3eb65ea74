package io.github.ulda4j.internal.heap;

/** What things cost on the heap, for charging them to budgets. */
public final class HeapCost {
  /** A command or a reply, apart from its resources. */
  public static final int MESSAGE = 256;

  /** A resource on its way through the server, with its stored witness and its encoding. */
  public static final int ROW = 512;

  /** A place in a connection's queue, which even a shared message costs each recipient. */
  public static final int QUEUE_PLACE = 16;

  /** A connection that polls, with its two sockets. One over WebSocket takes less. */
  public static final int CONNECTION = 16 * 1024;

  /** A subscription to a resource that has two watchers. With one or with many it takes less. */
  public static final int SUBSCRIPTION = 150;

  private static final Regions REGIONS = Regions.ofThisJvm();

  private HeapCost() {}

  /** Returns the heap that a resource with a payload of this length needs. */
  public static long row(long payloadLength) {
    return ROW + footprint(payloadLength);
  }

  /** Returns the heap that an array of this length occupies. */
  public static long footprint(long length) {
    return REGIONS.footprint(length);
  }
}
