package io.github.ulda4j.internal.transfer;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.pipeline.Operation;
import io.github.ulda4j.internal.pipeline.Request;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import java.util.List;

/**
 * A step of an upload that cannot be answered at once, because it goes to the spool. The connection
 * sends nothing more meanwhile, so its steps stay in order.
 */
class UploadStep extends Operation {
  final Command.Transfer step;
  final List<Entry> entries;
  private final Transfers transfers;

  UploadStep(Request request, Transfers transfers, Command.Transfer step, long[] ids) {
    super(request, ids);
    this.transfers = transfers;
    this.step = step;
    this.entries = entriesOf(step);
  }

  static List<Entry> entriesOf(Command.Transfer step) {
    if (step instanceof Command.Part part) {
      return List.of(part.piece());
    }
    return step instanceof Command.Append append ? append.entries() : List.of();
  }

  @Override
  protected final long inputBytes() {
    return entries.stream().mapToLong(Entry::footprint).sum();
  }

  @Override
  protected void takeTurn() throws Refusal {
    stage();
  }

  final void stage() throws Refusal {
    if (session.hasEnded()) {
      throw Refusal.of(ErrorCode.NOT_READY, RefusalReason.SESSION_ENDED);
    }
    if (step instanceof Command.Begin begin) {
      succeed(new Reply.Begun(transfers.uploads.begin(session, begin)));
      return;
    }
    Upload.Spill spill = transfers.uploads.stage(session, step);
    if (spill == null) {
      succeed(new Reply.Ok());
    } else {
      transfers.spool.run(
          spill::write,
          written -> resume(() -> succeed(new Reply.Ok())),
          failure -> resume(() -> writeFailed(failure)));
    }
  }

  private void writeFailed(Throwable failure) throws Refusal {
    // If the upload has been discarded meanwhile, that closed its file, and this refuses the step.
    transfers.uploads.find(session, Uploads.tokenOf(step));
    transfers.spool.reportUnwritable(failure);
    throw Refusal.of(ErrorCode.TOO_LARGE, RefusalReason.SPOOL_FAILED);
  }

  @Override
  protected void refuse(Refusal refusal) {
    spoilUpload();
    super.refuse(refusal);
  }

  /** A refused append or part takes its upload with it. */
  final void spoilUpload() {
    if (!(step instanceof Command.Begin)) {
      transfers.uploads.spoil(session, Uploads.tokenOf(step));
    }
  }

  /** A part is copied once the lock is released, and the next step must come after that. */
  @Override
  protected final void ended() {
    context.lock.afterUnlock(() -> context.lock.run(() -> session.flow().endHold()));
  }
}
