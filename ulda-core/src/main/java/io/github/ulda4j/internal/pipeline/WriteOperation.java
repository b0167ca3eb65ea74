package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.storage.StorageException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What creates, updates and deletes share: the host's policy, and what a storage failure means. */
public abstract class WriteOperation extends Operation {
  final List<Entry> entries;

  /** The heap that the entries hold. */
  final long bytes;

  private boolean staged;

  /** Whether the write gives a resource an end, which the sweeper has to learn of. */
  private boolean setsAnEnd;

  private @Nullable Reservation reservedOutput;

  /** What the policy has said yes to, until it hears how the write ended. */
  private @Nullable Access permitted;

  /** The resources' IDs, which a create learns from storage. */
  private long[] knownIds = ids;

  WriteOperation(Request request, List<Entry> entries) {
    super(request, new long[entries.size()]);
    this.entries = entries;
    long total = 0;
    for (int i = 0; i < ids.length; i++) {
      ids[i] = entries.get(i).id();
      total += entries.get(i).footprint();
    }
    this.bytes = total;
    request.auditAs(this::access);
  }

  /** The write takes over the staging bytes, if it was staged. */
  public static WriteOperation of(
      Request request, Command.Write write, @Nullable Reservation staging) {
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

  /** Runs once the command has its turn and its subscriptions. */
  abstract void begin() throws Refusal;

  /** Runs the last step, which tells the client how the write ended. */
  void conclude(Step answer) {
    resume(answer);
  }

  @Override
  protected final long inputBytes() {
    return staged ? 0 : bytes;
  }

  @Override
  protected void takeTurn() throws Refusal {
    reserveSubscriptions(index -> entries.get(index).action() != Action.DELETE);
    begin();
  }

  /** Asks the policy, which from its yes on is owed one report. */
  final void authorizeWrite(Step next) throws Refusal {
    if (context.settings.accessPolicy() == null) {
      next.run();
      return;
    }
    AtomicReference<Access> asked = new AtomicReference<>();
    authorize(
        () -> asked.updateAndGet(none -> access()),
        () -> {
          permitted = asked.get();
          next.run();
        });
  }

  /** Asks the host for the lifetime of each entry, and passes them on by the entry's index. */
  final void findLifetimes(LifetimePolicy policy, Consumer<List<Lifetime>> next) {
    Consumer<List<Lifetime>> onFound =
        lifetimes -> {
          setsAnEnd |= lifetimes.stream().anyMatch(one -> !(one instanceof Lifetime.Endless));
          resume(() -> next.accept(lifetimes));
        };
    if (policy instanceof LifetimePolicy.Fixed fixed) {
      onFound.accept(Collections.nCopies(ids.length, fixed.lifetime()));
      return;
    }
    request.askPlugin(
        () -> askLifetimes(policy),
        onFound,
        failure -> resume(() -> reject("The LifetimePolicy", failure)));
  }

  private List<Lifetime> askLifetimes(LifetimePolicy policy) throws Exception {
    Access access = access();
    List<Lifetime> lifetimes = new ArrayList<>(ids.length);
    for (Access.Entry entry : access.entries()) {
      lifetimes.add(
          entry.action() == Action.DELETE
              ? Lifetime.unchanged()
              : requireNonNull(policy.lifetimeOf(access, entry), "lifetime"));
    }
    return lifetimes;
  }

  /**
   * Call it once storage has answered, whatever it said: a write that failed may have committed.
   */
  final void alertSweeper() {
    if (setsAnEnd) {
      context.sweeper.lookSoon();
    }
  }

  /** Tells the policy that its yes, if it gave one, will not be used. */
  final void withdrawPermission(Step next) {
    tellPolicy((policy, access) -> policy.failed(access, false), next, this::resume);
  }

  /** Keeps a reservation of the output until the commit's notification takes its place. */
  public final void holdUntilPublished(Reservation reservation) {
    reservedOutput = reservation;
    hold(reservation);
  }

  /** The notification is charged when it is published, which may be long before the write ends. */
  final void releaseReservedOutput() {
    if (reservedOutput != null) {
      reservedOutput.release();
    }
  }

  final void setCreatedIds(long[] created) {
    knownIds = created;
  }

  /** The write is durable. The host hears of it before anyone else does. */
  final void committed(Step announce) {
    tellPolicy(
        (policy, access) -> policy.committed(ids[0] == Entry.NEW ? access() : access),
        announce,
        this::conclude);
  }

  final void writeFailed(Throwable failure) {
    alertSweeper();
    StorageException.Kind kind =
        failure instanceof StorageException explained
            ? explained.kind()
            : StorageException.Kind.UNKNOWN;
    resume(
        () -> {
          switch (kind) {
            case UNAVAILABLE ->
                refuse(Refusal.of(ErrorCode.STORAGE_ERROR, RefusalReason.STORAGE_FAILED));
            case FULL -> refuse(Refusal.of(ErrorCode.TOO_LARGE, whyFull(failure)));
            case ROLLED_BACK -> abandon(CloseReason.UNKNOWN_OUTCOME, false);
            case UNKNOWN -> abandon(CloseReason.UNKNOWN_OUTCOME, true);
          }
        });
  }

  private static RefusalReason whyFull(Throwable failure) {
    return failure instanceof StorageException full && !full.ownersOverQuota().isEmpty()
        ? RefusalReason.QUOTA
        : RefusalReason.STORAGE_FULL;
  }

  @Override
  protected final void refuse(Refusal refusal) {
    releaseOrder();
    releaseReadMemory();
    tellPolicy(
        (policy, access) -> policy.failed(access, false),
        () -> super.refuse(refusal),
        this::conclude);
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
    tellPolicy(
        (policy, access) -> policy.failed(access, maybeWritten),
        () -> super.abandon(reason),
        this::conclude);
  }

  private interface Report {
    void to(AccessPolicy policy, Access permitted) throws Exception;
  }

  /** Passes {@code next} to {@code then}, whether or not the policy throws. */
  private void tellPolicy(Report report, Step next, Consumer<Step> then) {
    AccessPolicy policy = context.settings.accessPolicy();
    Access access = permitted;
    permitted = null;
    if (policy == null || access == null) {
      then.accept(next);
      return;
    }
    request.askPlugin(
        () -> {
          report.to(policy, access);
          return next;
        },
        then,
        failure -> {
          session.diagnostics().failed("The AccessPolicy", failure);
          then.accept(next);
        });
  }

  private Access access() {
    return access(i -> describe(i, entries.get(i).action(), knownIds[i], entries.get(i).size()));
  }
}
