package io.github.ulda4j;

import io.github.ulda4j.internal.heap.Descriptors;
import io.github.ulda4j.internal.heap.SharedHeap;
import java.util.function.LongUnaryOperator;

/**
 * Every size and count that a server bounds. Most defaults are shares of the server's memory,
 * {@link #HEAP_BYTES}, so that is usually the only one to set.
 *
 * <p>Lowering a budget also lowers the largest write, to what can still be read and published.
 * Building a server fails if limits that were set contradict each other.
 */
public enum Limit {
  /**
   * The server's memory: the bytes of heap that it lives in, which should be 256 MiB or more. Every
   * other budget draws on it. Each of those can be used in full, but when together they near this
   * one, the server discards transfers and closes connections that have a backlog.
   *
   * <p>Default: what the host leaves of the maximum heap, in equal parts for the servers in a JVM.
   * The server measures that as it runs, and the other defaults follow.
   */
  HEAP_BYTES(memory -> memory),
  /**
   * Connections, handshakes included. Default: one per 96 KiB of memory, and at most about 70% of
   * the file descriptors that the process may have.
   */
  CONNECTIONS(memory -> Math.min(memory / (96 * 1024), Descriptors.forConnections())),
  /**
   * Bytes of heap that HTTP headers take, beyond 4 KiB for each request. Default: 6% of the memory.
   */
  HEADER_BYTES(memory -> percent(6, memory)),
  /**
   * Bytes of half-received packets, and of CONNECTs and commands that wait to be admitted. Default:
   * 5% of the memory, at least 48 MiB.
   */
  ASSEMBLY_BYTES(memory -> Math.max(percent(5, memory), 48 << 20)),
  /**
   * Bytes of accepted commands that have not finished. Default: 10% of the memory, at least 20 MiB.
   */
  INGRESS_BYTES(memory -> Math.max(percent(10, memory), 20 << 20)),
  /** Accepted commands that have not finished. Default: one per 16 KiB of memory. */
  PENDING_COMMANDS(memory -> memory / (16 * 1024)),
  /** Records that commands hold or wait for. Default: one per 4 KiB of memory. */
  QUEUE_SLOTS(memory -> memory / 4096),
  /** Bytes that storage reads may return. Default: 3% of the memory, at least 20 MiB. */
  READ_BYTES(memory -> Math.max(percent(3, memory), 20 << 20)),
  /** Bytes of the snapshots that large reads pin in the heap. Default: 11% of the memory. */
  PINNED_BYTES(memory -> percent(11, memory)),
  /**
   * Bytes that uploads keep in the heap until their commits finish. As many again are for payloads
   * that pass between the spool and storage, which wait their turn. Default: 11% of the memory.
   */
  STAGING_BYTES(memory -> percent(11, memory)),
  /** Bytes of disk for uploads and pinned snapshots. Default: 16 GiB. */
  SPOOL_BYTES(16L << 30),
  /** Bytes that wait to be written to clients. Default: 13% of the memory, at least 20 MiB. */
  OUTBOUND_BYTES(memory -> Math.max(percent(13, memory), 20 << 20)),
  /** Subscriptions of all connections. Default: one per 800 bytes of memory. */
  SUBSCRIPTIONS(memory -> memory / 800),
  /**
   * Witnesses of watched records that are remembered, each of which spares an update one call to
   * storage. Default: one per 10 KiB of memory.
   */
  KNOWN_WITNESSES(memory -> memory / (10 * 1024), Integer.MAX_VALUE),
  /** Bytes of other servers' commits that wait for their turn. Default: 12% of the memory. */
  FEED_BYTES(memory -> percent(12, memory)),
  /**
   * Entries of the events that wait for the {@link AuditListener}. Default: one per 6 KiB of
   * memory.
   */
  AUDIT_ENTRIES(memory -> memory / (6 * 1024)),

  /**
   * Connections of one principal, past which its next one waits, for up to {@link Timeout#CONNECT}.
   * Default: 1,000.
   */
  PRINCIPAL_CONNECTIONS(1000),
  /** Commands a second of one principal, past which it is read more slowly. Default: 100,000. */
  PRINCIPAL_COMMAND_RATE(100_000),
  /** Unfinished commands at which a connection is no longer read. Default: 128. */
  CONNECTION_COMMANDS(128),
  /** Bytes of unfinished commands at which a connection is no longer read. Default: 4 MiB. */
  CONNECTION_INGRESS_BYTES(4 << 20),
  /** Subscriptions of one connection. Default: one per 8,000 bytes of memory. */
  CONNECTION_SUBSCRIPTIONS(memory -> memory / 8000),
  /**
   * Bytes that wait for one connection. Default: 12% of the memory, at least 18 MiB, and at most
   * {@link #OUTBOUND_BYTES}.
   */
  CONNECTION_OUTBOUND_BYTES(memory -> Math.max(percent(12, memory), 18 << 20)),
  /** Replies and notifications that wait for one connection. Default: 65,536. */
  CONNECTION_OUTBOUND_MESSAGES(65_536),
  /** Payload bytes of one staged record. Default: 10.5% of the memory, at most 256 MiB. */
  RECORD_BYTES(memory -> Math.min(percent(10.5, memory), 256 << 20), 1_000_000_000),
  /**
   * Payload bytes of one upload. Default: 10.5% of the memory, at most 512 MiB, or {@link
   * #RECORD_BYTES} if that is set higher.
   */
  UPLOAD_BYTES(memory -> Math.min(percent(10.5, memory), 512 << 20)),
  /** Records in one upload. Default: one per 8 KiB of memory. */
  UPLOAD_ENTRIES(memory -> memory / 8192, Integer.MAX_VALUE),
  /** Bytes of one witness. Default and maximum: 167. */
  WITNESS_BYTES(167, 167),
  /** Decoded bytes of one incoming Engine.IO frame. Default and maximum: 1,100,000. */
  FRAME_BYTES(1_100_000, 1_100_000),
  /** Bytes of one polling request, which the handshake states as maxPayload. Default: 64 MiB. */
  POLLING_BODY_BYTES(64 << 20, Integer.MAX_VALUE),
  /**
   * Threads that run the host's access policy and verifiers. Its connection policy has as many of
   * its own. Default: 512.
   */
  PLUGIN_THREADS(512, 65_536);

  @SuppressWarnings("ImmutableEnumChecker") // Each of these functions is without state.
  private final LongUnaryOperator defaultValue;

  private final long maximum;

  Limit(long defaultValue) {
    this(memory -> defaultValue);
  }

  Limit(long defaultValue, long maximum) {
    this(memory -> defaultValue, maximum);
  }

  Limit(LongUnaryOperator defaultValue) {
    this(defaultValue, Long.MAX_VALUE / 4);
  }

  Limit(LongUnaryOperator defaultValue, long maximum) {
    this.defaultValue = defaultValue;
    this.maximum = maximum;
  }

  /** Returns the value that applies unless another is set, in a server with the whole heap. */
  public long defaultValue() {
    return defaultValue(SharedHeap.MAX);
  }

  /** Returns the value that applies unless another is set, in a server with that much memory. */
  public long defaultValue(long memoryBytes) {
    return defaultValue.applyAsLong(memoryBytes);
  }

  /** Returns the highest value that can be set. */
  public long maximum() {
    return maximum;
  }

  private static long percent(double share, long memory) {
    return (long) (memory * share / 100);
  }
}
