package io.github.ulda4j.internal.budget;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Usage;
import io.github.ulda4j.internal.protocol.Refusal;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** How much of one shared limit is in use. Any thread may call it. */
public final class Budget {
  /** Growth is reported in steps of about this fraction, so that most charges report nothing. */
  private static final int STEPS = 64;

  private final Limit name;

  private final AtomicLong used = new AtomicLong();
  private volatile long limit;
  private volatile int stepBits;
  private Runnable[] onRelease = {};
  private Runnable onGrowth = () -> {};

  public Budget(Limit name, long limit) {
    this.name = name;
    this.limit = limit;
    this.stepBits = stepBitsOf(limit);
  }

  /** A lower limit takes nothing back, but may leave the budget overdrawn. */
  void setLimit(long newLimit) {
    limit = newLimit;
    stepBits = stepBitsOf(newLimit);
    reportRelease();
  }

  private static int stepBitsOf(long limit) {
    return Long.numberOfTrailingZeros(Long.highestOneBit(Math.max(1, limit / STEPS)));
  }

  public Reservation reserve(long amount) throws Refusal {
    Reservation reservation = new Reservation(this, 0);
    reservation.grow(amount);
    return reservation;
  }

  public @Nullable Reservation tryReserve(long amount) {
    return tryCharge(amount) ? new Reservation(this, amount) : null;
  }

  /** Counts, or with a negative amount releases, something that exists whether or not it fits. */
  public void charge(long amount) {
    long before = used.getAndAdd(amount);
    if (amount < 0) {
      reportRelease();
    } else {
      reportGrowth(before, amount);
    }
  }

  public long used() {
    return used.get();
  }

  /** Negative while it is overdrawn. */
  public long free() {
    return limit - used.get();
  }

  public boolean isOverdrawn() {
    return used.get() > limit;
  }

  public boolean isHalfFull() {
    return used.get() > limit / 2;
  }

  public Limit name() {
    return name;
  }

  public long limit() {
    return limit;
  }

  public Usage usage() {
    return new Usage(used.get(), limit);
  }

  /** Names what the charging thread runs, perhaps under a monitor, when use has grown by a step. */
  void onGrowth(Runnable listener) {
    onGrowth = listener;
  }

  boolean tryCharge(long amount) {
    for (long before = used.get(); amount <= limit - before; before = used.get()) {
      if (used.compareAndSet(before, before + amount)) {
        reportGrowth(before, amount);
        return true;
      }
    }
    return amount == 0;
  }

  /** Adds what the releasing thread runs, perhaps under a monitor. */
  void onRelease(Runnable listener) {
    onRelease = Arrays.copyOf(onRelease, onRelease.length + 1);
    onRelease[onRelease.length - 1] = listener;
  }

  private void reportRelease() {
    for (Runnable listener : onRelease) {
      listener.run();
    }
  }

  private void reportGrowth(long before, long amount) {
    if ((before + amount) >> stepBits > before >> stepBits) {
      onGrowth.run();
    }
  }
}
