package io.github.ulda4j.internal.heap;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongUnaryOperator;
import java.util.function.ToLongFunction;

/**
 * Divides the heap of one JVM between a host and the servers in it. A server with a fixed amount
 * gets that, and the others get equal parts of what the host and those leave. Whatever no server's
 * budgets count is the host's, an {@code InMemoryStorage} too.
 *
 * <p>Only a full collection tells the host's data from garbage, and it stops the host. So one is
 * asked for only when a server starts in a heap that is a third full, or when both of these hold:
 * the last ordinary collection left clearly more than was known to be in use, and it left less free
 * than the servers hold.
 */
public final class SharedHeap {
  /** The maximum heap of this JVM. */
  public static final long MAX = Runtime.getRuntime().maxMemory();

  /** With less than this a server could not take the largest ordinary command. */
  public static final long LEAST_MEMORY = 64 << 20;

  /**
   * A host that holds less than this fraction of the heap lowers only the ceiling, and no limit.
   * That covers a full {@code InMemoryStorage} of the default size.
   */
  private static final int SMALL_HOST_PART = 3;

  /** The host is measured again if it seems to have taken this fraction of what it had left. */
  private static final int GROWTH_PART = 8;

  /** A measurement is followed by a rest of this many times its duration. */
  private static final int REST_FACTOR = 20;

  private static final SharedHeap OF_THIS_JVM = new SharedHeap(MAX, new JvmCollector());

  /** A server's side. Any thread may call these methods, and none may block. */
  public interface Tenant {
    /** Returns the amount that its host has chosen, if it has. */
    OptionalLong fixedBytes();

    long usedBytes();

    /** Returns how much more it may take at one stroke, such as uploads that wait on disk. */
    long comingBytes();

    /**
     * Gives it a new amount.
     *
     * @param basis the amount that its default limits follow, which is more beside a small host
     */
    void resize(long bytes, long basis);
  }

  /** The garbage collector. */
  interface Collector {
    /** Returns the bytes in use, garbage included. */
    long inUse();

    /** Collects all garbage, and returns the bytes that were in use when that ended. */
    long collectAll();

    void inBackground(Runnable task);

    /** Runs the listener after every collection, until the result is run. */
    Runnable listen(Runnable listener);
  }

  private final long max;
  private final Collector collector;
  private final List<Tenant> tenants = new CopyOnWriteArrayList<>();
  private final AtomicBoolean measuring = new AtomicBoolean();

  /** What the host held at the last full collection. */
  private volatile long hostBytes;

  /** What the host held at the last collection of any kind, with the garbage that it left. */
  private volatile long hostBytesAtMost;

  private volatile long restsUntil = System.nanoTime();

  @GuardedBy("this")
  private Runnable stopListening = () -> {};

  SharedHeap(long max, Collector collector) {
    this.max = max;
    this.collector = collector;
  }

  public static SharedHeap ofThisJvm() {
    return OF_THIS_JVM;
  }

  /** Gives a server its amount, now and whenever that changes. This may block for a collection. */
  public synchronized void join(Tenant tenant) {
    if (tenants.isEmpty()) {
      stopListening = collector.listen(this::collected);
    }
    tenants.add(tenant);
    if (tenant.fixedBytes().isEmpty()
        && collector.inUse() - usedByServers() - hostBytes > max / SMALL_HOST_PART) {
      measure();
    } else {
      divide();
    }
  }

  public synchronized void leave(Tenant tenant) {
    if (tenants.remove(tenant) && tenants.isEmpty()) {
      stopListening.run();
      hostBytes = 0;
      hostBytesAtMost = 0;
    }
    divide();
  }

  /** Measures the host in the background, if that is called for. Any thread may call this. */
  public void check() {
    long atMost = hostBytesAtMost;
    if (atMost - hostBytes > (max - hostBytes) / GROWTH_PART
        && 2 * sum(tenant -> tenant.usedBytes() + tenant.comingBytes()) > max - atMost
        && System.nanoTime() - restsUntil >= 0
        && tenants.stream().anyMatch(tenant -> tenant.fixedBytes().isEmpty())
        && measuring.compareAndSet(false, true)) {
      collector.inBackground(this::measure);
    }
  }

  private synchronized void collected() {
    long inUse = collector.inUse();
    hostBytesAtMost = inUse - usedByServers();
    // The host cannot hold more than all that is in use. The servers' part is not subtracted here,
    // because their budgets may count memory that is only reserved.
    if (inUse < hostBytes) {
      hostBytes = inUse;
      divide();
    }
    check();
  }

  private synchronized void measure() {
    try {
      long began = System.nanoTime();
      // What a server releases meanwhile may survive the collection, and is still not the host's.
      long usedBefore = usedByServers();
      long live = collector.collectAll();
      hostBytes = Math.max(0, live - Math.max(usedBefore, usedByServers()));
      hostBytesAtMost = hostBytes;
      long ended = System.nanoTime();
      restsUntil = ended + REST_FACTOR * (ended - began);
      divide();
    } finally {
      measuring.set(false);
    }
  }

  private void divide() {
    List<Tenant> sharing = tenants.stream().filter(each -> each.fixedBytes().isEmpty()).toList();
    long unfixed = max - sum(tenant -> tenant.fixedBytes().orElse(0));
    long basis = hostBytes < max / SMALL_HOST_PART ? unfixed : unfixed - hostBytes;
    LongUnaryOperator part = all -> Math.max(Math.min(max, LEAST_MEMORY), all / sharing.size());
    for (Tenant tenant : sharing) {
      tenant.resize(part.applyAsLong(unfixed - hostBytes), part.applyAsLong(basis));
    }
  }

  private long usedByServers() {
    return sum(Tenant::usedBytes);
  }

  private long sum(ToLongFunction<Tenant> amount) {
    return tenants.stream().mapToLong(amount).sum();
  }
}
