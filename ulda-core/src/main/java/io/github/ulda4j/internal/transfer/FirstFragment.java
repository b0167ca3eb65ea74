package io.github.ulda4j.internal.transfer;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.pipeline.ReadOperation;
import io.github.ulda4j.internal.pipeline.Request;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.stages.publish.ChangeOrder;
import io.github.ulda4j.internal.stages.queue.LargeReads;
import io.github.ulda4j.internal.stages.queue.ResourceQueue;
import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A large read at offset 0. It finds a {@link Snapshot} of a resource of more than one fragment in
 * the first of these ways that works:
 *
 * <ol>
 *   <li>It shares another reader's, if storage still has that version.
 *   <li>It has storage copy the payload to the spool in pieces.
 *   <li>It reads the payload whole, and moves it to the spool.
 *   <li>It reads the payload whole, and keeps it in the heap. A small one goes straight there.
 * </ol>
 *
 * <p>To wait for heap it gives up the resource's turn, and afterwards it is judged again. {@link
 * LargeReads} keeps its connection's later commands from overtaking it.
 */
final class FirstFragment extends ReadOperation {
  private final Transfers transfers;
  private final Pins pins;
  private final Spool spool;
  private final Budget pinned;
  private final long id;
  private ResourceQueue.@Nullable Ticket turn;

  /** Pays for the whole payload: from the transit budget if {@link #spooling}, or else as a pin. */
  private @Nullable Reservation heap;

  private boolean spooling;
  private boolean spoolFailed;

  /** Whether the read that is under way goes into {@link #heap}. */
  private boolean readingWhole;

  private @Nullable Snapshot snapshot;

  FirstFragment(Request request, Transfers transfers, long id) {
    super(request, new long[] {id});
    this.transfers = transfers;
    this.pins = transfers.pins;
    this.spool = transfers.spool;
    this.pinned = context.budgets.get(Limit.PINNED_BYTES);
    this.id = id;
  }

  @Override
  protected long[] queueKeys() {
    return LargeReads.queueKeys(session);
  }

  @Override
  protected void takeTurn() {
    pins.release(session);
    queueFor(super::takeTurn);
  }

  private void queueFor(Step next) {
    turn = context.queue.joinUncounted(ids, () -> resume(next));
  }

  private void leaveQueue() {
    if (turn != null) {
      turn.leave();
      turn = null;
    }
  }

  @Override
  protected void checkSizes(long[] sizes, long witnessBytes) throws Refusal {
    if (sizes[0] > Integer.MAX_VALUE) {
      throw Refusal.overProtocolLimit();
    }
  }

  @Override
  protected boolean isUsuallySmall() {
    return false;
  }

  @Override
  protected boolean keeps(long[] sizes) {
    return readingWhole || sizes[0] <= ProtocolLimits.MAX_FRAGMENT;
  }

  @Override
  protected void refetch(long[] sizes, long bytes) throws Refusal {
    readingWhole = false;
    if (sizes[0] <= ProtocolLimits.MAX_FRAGMENT) {
      releaseHeap();
      fetch(bytes);
      return;
    }
    releaseOrder();
    releaseReadMemory();
    if (pins.mayShare(id)) {
      ChangeOrder.Claim claim = claimOrder(ids);
      storage()
          .readWitnesses(
              ids,
              stored -> resume(() -> shareOrLoad(stored.get(0), sizes[0], claim)),
              failure -> storageFailed());
    } else {
      load(sizes[0]);
    }
  }

  private void shareOrLoad(@Nullable StoredWitness stored, long size, ChangeOrder.Claim claim)
      throws Refusal {
    if (!confirm(stored)) {
      return;
    }
    Snapshot shared = pins.share(id, requireNonNull(stored));
    if (shared == null) {
      releaseOrder();
      load(size);
    } else {
      answerFrom(shared, claim);
    }
  }

  /**
   * Judges a stored witness like a row that was read. If this is false, the read has started again.
   */
  private boolean confirm(@Nullable StoredWitness stored) throws Refusal {
    if (stored == null) {
      throw Refusal.of(ErrorCode.NOT_FOUND, RefusalReason.ABSENT);
    }
    if (context.owners.lacksOwner(stored)) {
      throw Refusal.of(ErrorCode.STORAGE_ERROR, RefusalReason.STORAGE_FAILED);
    }
    return confirmOwner(0, stored.owner());
  }

  private void load(long size) throws Refusal {
    long bytes = HeapCost.row(size);
    if (heap == null || heap.amount() < bytes) {
      releaseHeap();
      spooling = !spoolFailed && spool.suits(size, pinned);
      if (spooling && transfers.piecewise != null) {
        copyInPieces(transfers.piecewise, size);
        return;
      }
      if (bytes > pinned.limit()) {
        throw Refusal.over(Limit.PINNED_BYTES);
      }
      if (!spooling) {
        transfers.open.discardFor(pinned, session, bytes);
      }
      heap = spooling ? transfers.tryTransit(bytes) : context.pinMemory.tryAcquire(bytes);
    }
    if (heap == null) {
      awaitHeap(bytes);
    } else {
      readingWhole = true;
      fetchInto(heap);
    }
  }

  private void awaitHeap(long bytes) {
    leaveQueue();
    if (spooling) {
      transfers.awaitTransit(bytes, this::returnWith);
      return;
    }
    long waitNanos = context.settings.nanos(Timeout.READ_WAIT);
    context.pinMemory.acquire(
        bytes,
        waitNanos,
        waitNanos,
        this::returnWith,
        refusal -> {
          // Meanwhile a holder may have stalled, or pinned this very resource.
          if (pins.mayShare(id) || transfers.open.discardFor(pinned, session, bytes)) {
            returnWith(null);
          } else {
            resume(() -> refuse(refusal));
          }
        });
  }

  @Override
  protected void judge() throws Refusal {
    readingWhole = false;
    super.judge();
  }

  private void returnWith(@Nullable Reservation reservation) {
    heap = reservation;
    queueFor(this::judge);
  }

  private void copyInPieces(PiecewiseStorage storage, long size) throws Refusal {
    SpoolFile file = newFile(size);
    if (file == null) {
      load(size);
      return;
    }
    ChangeOrder.Claim claim = claimOrder(ids);
    storage()
        .readLarge(
            () -> new PayloadCopy(file, size).from(storage, id),
            copy -> resume(() -> examine(copy, file, size, claim)),
            failure -> {
              spool.close(file);
              storageFailed();
            });
  }

  private void examine(PayloadCopy copy, SpoolFile file, long expected, ChangeOrder.Claim claim)
      throws Refusal {
    Snapshot made = null;
    try {
      if (copy.fileFailure != null) {
        giveUpSpool(copy.fileFailure, expected);
      } else if (!confirm(copy.stored)) {
        return;
      } else if (copy.size > expected) {
        releaseOrder();
        load(copy.size);
      } else {
        made = Snapshot.inFile(spool, id, requireNonNull(copy.stored), (int) copy.size, file);
        answerFrom(made, claim);
      }
    } finally {
      if (made == null) {
        spool.close(file);
      }
    }
  }

  /** Returns null, and turns to the heap, if the spool has no room. */
  private @Nullable SpoolFile newFile(long size) {
    try {
      return spool.newFile(session, size);
    } catch (Refusal full) {
      session.diagnostics().warn("Read a large record into the heap: Limit.SPOOL_BYTES is used up");
      spoolFailed = true;
      return null;
    }
  }

  private void giveUpSpool(@Nullable Throwable failure, long size) throws Refusal {
    if (failure != null) {
      spool.reportUnwritable(failure);
    }
    spoolFailed = true;
    readingWhole = false;
    releaseOrder();
    releaseHeap();
    load(size);
  }

  @Override
  protected void deliver(List<Resource> resources, long[] versions, ChangeOrder.Claim claim) {
    Resource row = resources.get(0);
    if (!readingWhole) {
      answerFrom(Snapshot.inHeap(spool, row, takeReadMemory()), claim);
    } else if (spooling) {
      resume(() -> moveToSpool(row, claim));
    } else {
      Reservation reservation = requireNonNull(heap);
      heap = null;
      answerFrom(Snapshot.inHeap(spool, row, reservation), claim);
    }
  }

  private void moveToSpool(Resource row, ChangeOrder.Claim claim) throws Refusal {
    int size = row.payload().length;
    SpoolFile file = newFile(size);
    if (file == null) {
      giveUpSpool(null, size);
      return;
    }
    spool.run(
        () -> {
          file.append(row.payload(), 0, size);
          return new StoredWitness(row.witness(), row.version());
        },
        stored -> answerFrom(Snapshot.inFile(spool, id, stored, size, file), claim),
        failure -> {
          spool.close(file);
          resume(() -> giveUpSpool(failure, size));
        });
  }

  private void answerFrom(Snapshot source, ChangeOrder.Claim claim) {
    snapshot = source;
    releaseHeap();
    source.read(
        0,
        fragment ->
            claim.found(
                new long[] {source.version()}, () -> resume(() -> answer(source, fragment))),
        failure -> {
          spool.reportFailure(failure);
          failBeforeWrite(RefusalReason.SPOOL_FAILED);
        });
  }

  private void answer(Snapshot source, Reply fragment) {
    Access.Entry judged = describe(0, Action.READ, id, 0);
    subscribe(id, source.version(), judged.stored().map(Access.Stored::owner).orElse(null));
    pins.pin(session, source, judged);
    succeed(fragment);
  }

  private void releaseHeap() {
    if (heap != null) {
      heap.release();
      heap = null;
    }
  }

  @Override
  protected void ended() {
    leaveQueue();
    releaseHeap();
    if (snapshot != null) {
      snapshot.release();
    }
    context.largeReads.ended(session, id);
  }
}
