package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.RequestedAccess;
import io.github.ulda4j.storage.StorageException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What creates, updates and deletes share: the host's policy, and what a storage failure means. */
abstract class WriteOperation extends Operation {
  final List<Entry> entries;

  /** The heap that the entries hold. */
  final long bytes;

  private boolean staged;

  /** Whether the policy has said yes, and has yet to hear how the write ended. */
  private boolean permitted;

  WriteOperation(Request request, List<Entry> entries) {
    super(request, new long[entries.size()]);
    this.entries = entries;
    long total = 0;
    for (int i = 0; i < ids.length; i++) {
      ids[i] = entries.get(i).id();
      total += entries.get(i).footprint();
    }
    this.bytes = total;
  }

  /** The write takes over the staging bytes, if it was staged. */
  static WriteOperation of(Request request, Command.Write write, @Nullable Reservation staging) {
    WriteOperation operation =
        write.action() == Action.CREATE
            ? new CreateOperation(request, write.entries())
            : new UpdateOperation(request, write.entries());
    if (staging != null) {
      operation.staged = true;
      operation.hold(staging);
    }
    return operation;
  }

  /** Runs once the write is allowed. */
  abstract void write();

  /** Runs the last step, which tells the client how the write ended. */
  void conclude(Step answer) {
    resume(answer);
  }

  @Override
  final long inputBytes() {
    return staged ? 0 : bytes;
  }

  @Override
  void takeTurn() throws Refusal {
    reserveSubscriptions(index -> entries.get(index).action() != Action.DELETE);
    authorize(
        () -> access(ids),
        () -> {
          permitted = true;
          write();
        });
  }

  /** The write is durable. The host hears of it before anyone else does. */
  final void committed(long[] writtenIds, Step announce) {
    tellPolicy(policy -> policy.committed(access(writtenIds)), announce);
  }

  final void writeFailed(Throwable failure) {
    StorageException.Kind kind =
        failure instanceof StorageException explained
            ? explained.kind()
            : StorageException.Kind.UNKNOWN;
    resume(
        () -> {
          switch (kind) {
            case UNAVAILABLE -> refuse(Refusal.of(ErrorCode.STORAGE_ERROR));
            case FULL -> refuse(Refusal.of(ErrorCode.TOO_LARGE));
            case ROLLED_BACK -> abandon(CloseReason.UNKNOWN_OUTCOME, false);
            case UNKNOWN -> abandon(CloseReason.UNKNOWN_OUTCOME, true);
          }
        });
  }

  @Override
  final void refuse(Refusal refusal) {
    releaseOrder();
    releaseReadRoom();
    tellPolicy(policy -> policy.failed(access(ids), false), () -> super.refuse(refusal));
  }

  @Override
  final void abandon(CloseReason reason) {
    abandon(reason, true);
  }

  private void abandon(CloseReason reason, boolean maybeWritten) {
    for (long id : ids) {
      context.subscriptions.disconnectWatchers(id, reason);
    }
    releaseOrder();
    tellPolicy(policy -> policy.failed(access(ids), maybeWritten), () -> super.abandon(reason));
  }

  private interface Report {
    void to(AccessPolicy policy) throws Exception;
  }

  /** Concludes the write whether or not the policy throws. */
  private void tellPolicy(Report report, Step answer) {
    AccessPolicy policy = context.settings.accessPolicy();
    if (policy == null || !permitted) {
      conclude(answer);
      return;
    }
    permitted = false;
    context.lock.offload(
        context.plugins,
        () -> {
          report.to(policy);
          return answer;
        },
        this::conclude,
        failure -> {
          context.diagnostics.failed("The AccessPolicy", failure);
          conclude(answer);
        });
  }

  private Access access(long[] ids) {
    List<Access.Entry> touched =
        IntStream.range(0, ids.length)
            .<Access.Entry>mapToObj(
                i ->
                    new RequestedAccess.Item(
                        entries.get(i).action(), ids[i], entries.get(i).size()))
            .toList();
    return new RequestedAccess(session.principal(), touched);
  }
}
