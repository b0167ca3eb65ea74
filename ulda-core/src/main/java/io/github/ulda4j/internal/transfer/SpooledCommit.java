package io.github.ulda4j.internal.transfer;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.pipeline.Operation;
import io.github.ulda4j.internal.pipeline.Request;
import io.github.ulda4j.internal.pipeline.WriteOperation;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.stages.queue.LargeReads;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Brings an upload back from the spool, when it is its turn for the heap, and then starts its
 * write. It holds no resource meanwhile, so it delays nobody but its own connection, whose later
 * commands must come after the write.
 */
final class SpooledCommit extends Operation {
  private final Transfers transfers;
  private final Upload upload;

  private final int entries;

  // The write takes these two over.
  private @Nullable Reservation reservedOutput;
  private @Nullable Reservation heap;

  private boolean handedOver;

  SpooledCommit(Request request, Transfers transfers, Upload upload) {
    super(request, new long[0]);
    this.transfers = transfers;
    this.upload = upload;
    this.entries = (int) upload.ids().count();
  }

  /** It is admitted with the slots that its write will need. */
  @Override
  protected int slots() {
    return entries;
  }

  @Override
  protected LongStream named() {
    return upload.ids();
  }

  /**
   * The commit waits for the connection's large read before it takes any heap. Its write may have
   * to follow that read, which may need the same heap.
   */
  @Override
  protected long[] queueKeys() {
    return LargeReads.queueKeys(session);
  }

  @Override
  protected long inputBytes() {
    return 0;
  }

  @Override
  protected void takeTurn() {
    if (isWatched()) {
      transfers.awaitOutput(
          upload.bytesWhenLoaded(),
          reservation -> {
            reservedOutput = reservation;
            transfers.awaitTransit(upload.bytesToLoad(), this::load);
          });
      return;
    }
    Reservation free = transfers.tryTransit(upload.bytesToLoad());
    if (free == null) {
      transfers.awaitTransit(upload.bytesToLoad(), this::loadUnlessWatched);
    } else {
      load(free);
    }
  }

  private boolean isWatched() {
    return upload.ids().anyMatch(id -> context.subscriptions.isWatchedBeside(session, id));
  }

  /** The wait may have been long enough for watchers to come. */
  private void loadUnlessWatched(Reservation heap) {
    if (isWatched()) {
      heap.release();
      takeTurn();
    } else {
      load(heap);
    }
  }

  private void load(Reservation heap) {
    this.heap = heap;
    transfers.spool.run(
        upload::load,
        write -> resume(() -> handOver(write)),
        failure -> {
          transfers.spool.reportFailure(failure);
          failBeforeWrite(RefusalReason.SPOOL_FAILED);
        });
  }

  private void handOver(Command.Write write) throws Refusal {
    upload.closeFile();
    WriteOperation operation = WriteOperation.of(request, write, upload.reservation());
    operation.hold(requireNonNull(heap));
    if (reservedOutput != null) {
      operation.holdUntilPublished(reservedOutput);
    }
    handedOver = true;
    handOverTo(operation);
  }

  @Override
  protected void ended() {
    if (!handedOver) {
      upload.release();
      Stream.of(reservedOutput, heap).filter(Objects::nonNull).forEach(Reservation::release);
    }
    // The connection goes on only once the write has its place.
    context.lock.run(session.flow()::endHold);
  }
}
