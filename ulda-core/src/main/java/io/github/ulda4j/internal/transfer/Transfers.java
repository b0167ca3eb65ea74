package io.github.ulda4j.internal.transfer;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Allocator;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.pipeline.Operation;
import io.github.ulda4j.internal.pipeline.PipelineContext;
import io.github.ulda4j.internal.pipeline.Request;
import io.github.ulda4j.internal.pipeline.WriteOperation;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.StorageAdapter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries out the steps of {@code ulda:transfer}: uploads, and reads in fragments. */
public final class Transfers {
  /** Admits an operation, which a graceful stop then waits for. */
  public interface Starter {
    void start(Operation operation) throws Refusal;
  }

  /** Commits leave this much of the output to others. With much less, every read would wait. */
  private static final int OUTPUT_LEFT_PERCENT = 25;

  public final OpenTransfers open;
  final Spool spool;
  final Uploads uploads;
  final Pins pins;

  /** Null if storage reads payloads only whole. */
  final @Nullable PiecewiseStorage piecewise;

  private final PipelineContext context;
  private final Starter starter;

  private final Allocator transit;

  private final Allocator output;

  public Transfers(PipelineContext context, StorageAdapter storage, Starter starter) {
    this.context = context;
    this.starter = starter;
    PipelineLock lock = context.lock;

    Settings settings = context.settings;

    open = new OpenTransfers(lock, settings.nanos(Timeout.TRANSFER_STALL));
    spool = new Spool(lock, context.diagnostics, context.budgets.get(Limit.SPOOL_BYTES), open);
    uploads = new Uploads(lock, settings, context.writeLimits, context.budgets, open, spool);
    pins = new Pins(lock, settings, context.subscriptions, open, spool);
    transit = new Allocator(lock, context.budgets.transit());
    output = new Allocator(lock, context.budgets.get(Limit.OUTBOUND_BYTES), OUTPUT_LEFT_PERCENT);
    piecewise = storage instanceof PiecewiseStorage able && able.readsInPieces() ? able : null;
  }

  /** Drops the upload that a malformed step names. */
  public void spoil(Session session, Command.Malformed step) {
    uploads.spoil(session, step.token());
  }

  /** Drops the upload that an oversized step was meant for. */
  public void spoil(Session session, Command.Oversized step) throws Refusal {
    uploads.spoilOversized(session, step.command());
  }

  /** Drops the session's upload and pin. */
  public void end(Session session) {
    uploads.discard(session);
    pins.release(session);
  }

  public void dispatch(Request request, Command.Transfer transfer) throws Refusal {
    Session session = request.session;
    if (transfer instanceof Command.ReadFragment read) {
      if (read.offset() == 0) {
        start(new FirstFragment(request, this, read.id()));
        context.largeReads.began(session, read.id());
      } else {
        start(new NextFragment(request, pins, read));
      }
    } else if (transfer instanceof Command.Commit commit) {
      commit(request, uploads.take(session, commit.token()));
    } else if (transfer instanceof Command.Cancel cancel) {
      uploads.take(session, cancel.token()).release();
      request.answer(new Reply.Ok());
    } else {
      stage(request, transfer);
    }
  }

  /** Carries out a begin, an append or a part. */
  private void stage(Request request, Command.Transfer step) throws Refusal {
    Session session = request.session;
    UploadCheck check = context.owners.hasQuotas() ? UploadCheck.of(request, this, step) : null;
    if (check != null) {
      startStep(check);
    } else if (step instanceof Command.Begin begin) {
      request.answer(new Reply.Begun(uploads.begin(session, begin)));
    } else if (uploads.spools(session, step)) {
      startStep(new UploadStep(request, this, step, new long[0]));
    } else {
      Upload.Spill nothing = uploads.stage(session, step);
      assert nothing == null;
      request.answer(new Reply.Ok());
    }
  }

  private void startStep(UploadStep step) throws Refusal {
    try {
      startAlone(step);
    } catch (Refusal refusal) {
      step.spoilUpload();
      throw refusal;
    }
  }

  private void commit(Request request, Upload upload) throws Refusal {
    try {
      upload.requireCommittable();
      if (upload.hasFile()) {
        startAlone(new SpooledCommit(request, this, upload));
      } else {
        start(WriteOperation.of(request, upload.load(), upload.reservation()));
      }
    } catch (Refusal refusal) {
      upload.release();
      throw refusal;
    } catch (IOException impossibleWithoutAFile) {
      throw new UncheckedIOException(impossibleWithoutAFile);
    }
  }

  private void start(Operation operation) throws Refusal {
    starter.start(operation);
  }

  /** Starts an operation, and holds its connection, which the operation lets go when it ends. */
  private void startAlone(Operation operation) throws Refusal {
    start(operation);
    operation.session.flow().hold();
  }

  /**
   * Waits until the output can take a large notification, which would otherwise close the watchers
   * who are still taking the one before. A slow watcher must not stop writers for good, so the wait
   * ends after a while. The reservation must be released in the step that publishes the commit.
   */
  void awaitOutput(long bytes, Consumer<Reservation> next) {
    output.acquireOrGoOn(bytes, context.settings.nanos(Timeout.OVERLOAD_WAIT), next);
  }

  /** Returns null if the payload must wait for its turn. */
  @Nullable Reservation tryTransit(long bytes) {
    Reservation reservation = transit.tryAcquire(bytes);
    if (reservation != null) {
      reservation.resize(bytes);
    }
    return reservation;
  }

  /** Waits for heap in transit. A payload that is larger than all of it goes alone. */
  void awaitTransit(long bytes, Consumer<Reservation> next) {
    transit.acquire(
        bytes,
        reservation -> {
          reservation.resize(bytes);
          next.accept(reservation);
        });
  }
}
