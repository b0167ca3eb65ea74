package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.stages.transfer.Pins;
import io.github.ulda4j.internal.stages.transfer.Upload;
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
  private @Nullable Reservation notificationRoom;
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
  int slots() {
    return entries;
  }

  @Override
  LongStream named() {
    return upload.ids();
  }

  /**
   * Its write may have to follow the connection's large read, and must not hold that read's heap.
   */
  @Override
  long[] queueKeys() {
    return Pins.queueKeys(session);
  }

  @Override
  long inputBytes() {
    return 0;
  }

  @Override
  void takeTurn() {
    if (isWatched()) {
      transfers.awaitOutput(
          upload.bytesWhenLoaded(),
          room -> {
            notificationRoom = room;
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
          failBeforeWrite();
        });
  }

  private void handOver(Command.Write write) throws Refusal {
    upload.closeFile();
    WriteOperation operation = WriteOperation.of(request, write, upload.room());
    operation.hold(requireNonNull(heap));
    if (notificationRoom != null) {
      operation.holdUntilPublished(notificationRoom);
    }
    handedOver = true;
    handOverTo(operation);
  }

  @Override
  void ended() {
    if (!handedOver) {
      upload.release();
      Stream.of(notificationRoom, heap).filter(Objects::nonNull).forEach(Reservation::release);
    }
    // The connection goes on only once the write has its place.
    context.lock.run(session.flow()::endHold);
  }
}
