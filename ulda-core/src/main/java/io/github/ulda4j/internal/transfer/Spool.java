package io.github.ulda4j.internal.transfer;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.Disk;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides which payloads go to files, and works on those files without the lock. */
final class Spool {
  /** Small transfers stay in the heap until they fill this fraction of its budget. */
  private static final int SMALL_TRANSFERS_PART = 4;

  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final Budget budget;

  /** The open files, each of which takes a file descriptor that a socket could need. */
  private final Budget files;

  private final OpenTransfers transfers;
  private final @Nullable Disk disk;

  Spool(PipelineLock lock, Diagnostics diagnostics, Budget budget, OpenTransfers transfers) {
    this.lock = lock;
    this.diagnostics = diagnostics;
    this.budget = budget;
    this.transfers = transfers;
    this.disk = lock.environment().disk();
    this.files = new Budget(budget.name(), disk == null ? 0 : disk.maxFiles());
  }

  /** Whether a file could ever hold that many bytes. */
  boolean canHold(long bytes) {
    return disk != null && bytes <= budget.limit();
  }

  /** Whether a transfer of that size belongs in a file, and not in that budget of the heap. */
  boolean suits(long bytes, Budget heap) {
    return disk != null
        && canHold(bytes)
        && (bytes > disk.smallBytes() || heap.used() + bytes > heap.limit() / SMALL_TRANSFERS_PART);
  }

  /** Returns an empty file, for which that many bytes are reserved. */
  SpoolFile newFile(Session session, long bytes) throws Refusal {
    transfers.discardFor(files, session, 1);
    if (files.free() == 0) {
      diagnostics.warn("The spool has its share of the file descriptors: raise ulimit -n");
      throw Refusal.of(ErrorCode.TOO_LARGE, RefusalReason.SPOOL_FAILED);
    }
    transfers.discardFor(budget, session, bytes);
    return new SpoolFile(requireNonNull(disk), budget.reserve(bytes), files.reserve(1));
  }

  /** Returns how much of that budget the file takes. */
  long held(SpoolFile file, Budget some) {
    if (some.equals(files)) {
      return file.descriptor.amount();
    }
    return some.equals(budget) ? file.reservation.amount() : 0;
  }

  void grow(SpoolFile file, Session session, long bytes) throws Refusal {
    transfers.discardFor(budget, session, bytes);
    file.reservation.grow(bytes);
  }

  /** Runs work on files, and then one of the two steps. */
  <T> void run(Callable<T> work, Consumer<T> onResult, Consumer<Throwable> onFailure) {
    lock.offload(requireNonNull(disk)::execute, work, onResult, onFailure);
  }

  /** Releases a file's reservations at once, and its blocks as soon as a thread gets to it. */
  void close(SpoolFile file) {
    assert lock.isHeld();
    file.reservation.release();
    file.descriptor.release();
    run(file::close, closed -> {}, failure -> {});
  }

  /** Tells the host that a file could not be written, since only the host can put that right. */
  void reportUnwritable(Throwable failure) {
    diagnostics.warn(
        "Could not write to the spool directory: free its disk, choose another, or lower Limit."
            + Limit.SPOOL_BYTES);
    reportFailure(failure);
  }

  void reportFailure(Throwable failure) {
    diagnostics.failed("The spool", failure);
  }
}
