package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.stages.transfer.Pins;
import io.github.ulda4j.internal.stages.transfer.Upload;
import io.github.ulda4j.internal.stages.transfer.Uploads;

/** Carries out the steps of {@code ulda:transfer}: uploads, and reads in fragments. */
final class Transfers {
  /** Admits an operation, which a graceful stop then waits for. */
  interface Starter {
    void start(Operation operation) throws Refusal;
  }

  private final PipelineContext context;
  private final Starter starter;
  private final Uploads uploads;
  private final Pins pins;

  Transfers(PipelineContext context, Starter starter) {
    this.context = context;
    this.starter = starter;
    uploads =
        new Uploads(
            context.lock,
            context.diagnostics,
            context.settings,
            context.writeLimits,
            context.budgets.get(Limit.STAGING_BYTES));
    pins = new Pins(context.lock, context.diagnostics, context.settings.nanos(Timeout.PIN));
  }

  /** Drops the upload that a malformed step names. */
  void spoil(Session session, Command.Malformed step) {
    uploads.spoil(session, step.token());
  }

  /** Drops the upload that an oversized step was meant for. */
  void spoil(Session session, Command.Oversized step) throws Refusal {
    uploads.spoilOversized(session, step.command());
  }

  /** Drops the session's upload and pin. */
  void end(Session session) {
    uploads.discard(session);
    pins.release(session);
  }

  void dispatch(Request request, Command.Transfer transfer) throws Refusal {
    Session session = request.session;
    if (transfer instanceof Command.ReadFragment read) {
      starter.start(
          read.offset() == 0
              ? new FirstFragment(request, pins, read.id())
              : new NextFragment(request, pins, read));
    } else if (transfer instanceof Command.Commit commit) {
      commit(request, uploads.take(session, commit.token()));
    } else {
      Operation.Step step = () -> stage(request, transfer);
      UploadCheck check =
          context.owners.hasQuotas() ? UploadCheck.of(request, uploads, transfer, step) : null;
      if (check == null) {
        step.run();
      } else {
        startAlone(check);
      }
    }
  }

  private void startAlone(UploadCheck check) throws Refusal {
    try {
      starter.start(check);
    } catch (Refusal refusal) {
      check.spoilUpload();
      throw refusal;
    }
    check.session.flow().setHeld(true);
  }

  /** Carries out a step of an upload, other than its commit. */
  private void stage(Request request, Command.Transfer transfer) throws Refusal {
    Session session = request.session;
    if (transfer instanceof Command.Begin begin) {
      request.answer(new Reply.Begun(uploads.begin(session, begin)));
    } else {
      if (transfer instanceof Command.Append append) {
        uploads.append(session, append);
      } else if (transfer instanceof Command.Part part) {
        uploads.part(session, part);
      } else {
        uploads.take(session, ((Command.Cancel) transfer).token()).room().release();
      }
      request.answer(new Reply.Ok());
    }
  }

  private void commit(Request request, Upload upload) throws Refusal {
    try {
      starter.start(WriteOperation.of(request, upload.finish(), upload.room()));
    } catch (Refusal refusal) {
      upload.room().release();
      throw refusal;
    }
  }
}
