package io.github.ulda4j.jetty.internal.transport;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Ranking;
import io.github.ulda4j.internal.session.Client;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the HTTP headers that sockets, polls and handshakes hold within their budget. When it runs
 * out, the heaviest holders of the clients that hold most are closed.
 */
public final class HeaderClaims {
  /** A browser's request takes about this much, which is part of what a connection costs. */
  static final int FREE_BYTES = 4096;

  /** A round frees this fraction of the budget, since it looks at every claim. */
  private static final int PART_PER_ROUND = 8;

  private final Budget budget;
  private final Consumer<String> warn;

  /** The claims that are charged, and have not been told to close. */
  @GuardedBy("this")
  private final Set<Claim> staying = new HashSet<>();

  @GuardedBy("this")
  private long stayingBytes;

  public HeaderClaims(Budget budget, Consumer<String> warn) {
    this.budget = budget;
    this.warn = warn;
  }

  /**
   * Whether no more headers should be read for now. Jetty lets go of a closed socket on its thread
   * pool, where that waits behind the requests of a burst.
   */
  public boolean isFarOverdrawn() {
    return -budget.free() > budget.limit() / 2;
  }

  /** What one socket, request or handshake holds. Any thread may call it. */
  public final class Claim {
    private final Object client;
    private final Runnable close;
    private volatile long bytes;
    private boolean ending;

    /** After {@code close}, the holder must soon {@link #release} its claim. */
    public Claim(@Nullable InetAddress address, Runnable close) {
      this.client = address == null ? this : Client.keyOf(address);
      this.close = close;
    }

    /** Says how much heap its headers take now. That may close it, or others. */
    public void hold(long heapBytes) {
      long excess = Math.max(0, heapBytes - FREE_BYTES);
      if (excess == bytes) {
        return;
      }
      List<Claim> evicted = resize(this, excess);
      if (!evicted.isEmpty()) {
        warn.accept("Limit.HEADER_BYTES ran out: closing the requests with the heaviest headers");
        evicted.forEach(claim -> claim.close.run());
      }
    }

    /** Gives its part of the budget back for good. */
    public void release() {
      synchronized (HeaderClaims.this) {
        end(this);
        budget.charge(-bytes);
        bytes = 0;
      }
    }
  }

  /** Returns the claims that must yield, which the caller closes outside the monitor. */
  private synchronized List<Claim> resize(Claim claim, long bytes) {
    if (claim.ending) {
      return List.of();
    }
    budget.charge(bytes - claim.bytes);
    stayingBytes += bytes - claim.bytes;
    claim.bytes = bytes;
    staying.add(claim);
    return stayingBytes > budget.limit() ? evict() : List.of();
  }

  private synchronized List<Claim> evict() {
    Ranking<Claim> ranking = new Ranking<>();
    staying.forEach(claim -> ranking.add(claim, claim.client, claim.bytes, false, claim.bytes));
    Iterator<Claim> heaviest = ranking.inOrder(budget.limit()).iterator();
    List<Claim> evicted = new ArrayList<>();
    while (stayingBytes > budget.limit() - budget.limit() / PART_PER_ROUND) {
      Claim next = heaviest.next();
      end(next);
      evicted.add(next);
    }
    return evicted;
  }

  private synchronized void end(Claim claim) {
    claim.ending = true;
    if (staying.remove(claim)) {
      stayingBytes -= claim.bytes;
    }
  }
}
