package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Quota;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.protocol.RequestedAccess;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.stages.publish.ChangeOrder;
import io.github.ulda4j.internal.stages.queue.ResourceQueue;
import io.github.ulda4j.internal.stages.storage.StorageCalls;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A command that needs its resources' turn, from admission to release.
 *
 * <p>It holds no thread. Each stage ends by asking for something, and names the step that {@link
 * #resume} runs, under the lock, when that arrives. However it ends, it ends in {@link #release}.
 */
public abstract class Operation {
  /** A stage, which may end the command by refusing it. */
  public interface Step {
    void run() throws Refusal;
  }

  protected final PipelineContext context;
  protected final Request request;
  public final Session session;

  /** The resources, in the client's order. */
  protected final long[] ids;

  /** What the last {@link Lookup} found. */
  protected List<@Nullable StoredWitness> found = List.of();

  /** Whether the last lookup met a resource that is hidden from the session. */
  boolean foundHidden;

  private final List<Reservation> lease = new ArrayList<>(0);
  private AdmissionControl.@Nullable Pass pass;
  private ResourceQueue.@Nullable Ticket ticket;
  private Runnable releaseSubscriptionSlots = () -> {};
  private @Nullable Reservation readMemory;
  private ChangeOrder.@Nullable Claim claim;
  private boolean released;

  protected Operation(Request request, long[] ids) {
    this.context = request.context;
    this.request = request;
    this.session = request.session;
    this.ids = ids;
  }

  /**
   * The heap that the command holds beyond {@link HeapCost#MESSAGE}, unless staging has paid for
   * it.
   */
  protected abstract long inputBytes();

  /** The most heap that its reply could need beyond an ordinary one. */
  protected long replyBytes() {
    return 0;
  }

  /** The resources that it is about, whether or not it takes their turn itself. */
  protected LongStream named() {
    return Arrays.stream(ids);
  }

  /** The queues that it joins. */
  protected long[] queueKeys() {
    return ids;
  }

  /** Called once the command has released everything. */
  protected void ended() {}

  /** Runs when the command heads the queue of each of its resources. */
  protected abstract void takeTurn() throws Refusal;

  /** Starts the command once the shared budgets have room for it, unless they never can. */
  public final void start(AdmissionControl admission) throws Refusal {
    pass = admission.passFor(this);
    try {
      pass.submit();
    } catch (Refusal refusal) {
      lease.forEach(Reservation::release);
      throw refusal;
    }
  }

  /** Ends, and starts in its place an operation that needs no more of any shared budget. */
  protected final void handOverTo(Operation next) throws Refusal {
    next.pass = requireNonNull(pass).successorFor(next);
    next.pass.replace(this);
  }

  /** How much it takes of {@link Limit#QUEUE_SLOTS}. */
  protected int slots() {
    return queueKeys().length;
  }

  final void joinQueues(int slots) throws Refusal {
    ticket =
        context.largeReads.joinBehind(session, queueKeys(), slots, () -> resume(this::takeTurn));
  }

  /** Keeps a reservation until the command ends. */
  public final void hold(Reservation reservation) {
    lease.add(reservation);
  }

  protected final void resume(Step step) {
    assert context.lock.isHeld();
    request.resumed();
    try {
      step.run();
    } catch (Refusal refusal) {
      resume(() -> refuse(refusal));
    } catch (Throwable bug) {
      session.diagnostics().failed("The server", bug);
      if (!released) {
        abandon(CloseReason.INTERNAL_ERROR);
      }
    }
  }

  /** Sets aside a subscription for each chosen resource that the session does not watch yet. */
  final void reserveSubscriptions(IntPredicate chosen) throws Refusal {
    int count = 0;
    for (int i = 0; i < ids.length; i++) {
      count += chosen.test(i) && !context.subscriptions.watches(session, ids[i]) ? 1 : 0;
    }
    releaseSubscriptionSlots = context.subscriptions.reserve(session, count);
  }

  /** Looks the resources up, and goes on once {@link #found} has them. */
  protected final void lookUp(Step next) {
    found = new ArrayList<>(ids.length);
    foundHidden = false;
    new Lookup(this, found, next).askStorage();
  }

  /** Returns what the last lookup found, unless a resource is absent or hidden. */
  final List<StoredWitness> requireAllFound() throws Refusal {
    List<StoredWitness> all = new ArrayList<>(found.size());
    for (StoredWitness stored : found) {
      if (stored == null) {
        throw notFound();
      }
      all.add(stored);
    }
    return all;
  }

  /**
   * The client cannot tell a hidden resource from an absent one, but the host is told which it was.
   */
  protected final Refusal notFound() {
    return Refusal.of(
        ErrorCode.NOT_FOUND, foundHidden ? RefusalReason.NOT_OWNER : RefusalReason.ABSENT);
  }

  /** Returns the storage, for one call. The time until the next step counts as the storage's. */
  protected final StorageCalls storage() {
    request.awaitsStorage();
    return context.storage;
  }

  /** Describes one resource of the command to a plugin. */
  protected final Access.Entry describe(int index, Action action, long id, long size) {
    return RequestedAccess.Item.of(
        action, id, size, index < found.size() ? found.get(index) : null);
  }

  protected final Access access(IntFunction<Access.Entry> entry) {
    return session.access(IntStream.range(0, ids.length).mapToObj(entry).toList(), false);
  }

  /** Asks the host's policy, if there is one, and goes on if it agrees. */
  protected final void authorize(Supplier<Access> access, Step next) throws Refusal {
    AccessPolicy policy = context.settings.accessPolicy();
    if (policy == null) {
      next.run();
      return;
    }
    request.askPlugin(
        () -> policy.decide(access.get()).denial(),
        denial ->
            resume(
                denial.isEmpty()
                    ? next
                    : () ->
                        reject(
                            "The AccessPolicy",
                            Refusal.of(denial.get(), RefusalReason.ACCESS_POLICY))),
        failure -> resume(() -> reject("The AccessPolicy", failure)));
  }

  /** Ends the command with a plugin's refusal, or because the plugin threw anything else. */
  void reject(String plugin, Throwable failure) {
    if (failure instanceof Refusal refusal) {
      refuse(refusal);
    } else {
      session.diagnostics().failed(plugin, failure);
      failBeforeWrite(RefusalReason.PLUGIN_FAILED);
    }
  }

  /** Finds the quotas of those owners, and passes them on. */
  protected final void findQuotas(
      Supplier<Set<String>> owners, Consumer<Function<String, Quota>> next) {
    context.owners.findQuotas(
        request,
        owners,
        quotas -> resume(() -> next.accept(quotas)),
        failure -> resume(() -> reject("The function of quotas", failure)));
  }

  /** Waits for memory to read into. What the command had reserved for that is given back first. */
  final void reserveReadMemory(long bytes, Consumer<Reservation> next) {
    releaseReadMemory();
    requireNonNull(pass).willRead(bytes);
    context.readMemory.acquire(
        bytes,
        context.settings.nanos(Timeout.READ_WAIT),
        context.settings.nanos(Timeout.OVERLOAD_WAIT) - (context.lock.now() - request.arrivedAt),
        reservation -> {
          readMemory = reservation;
          resume(() -> next.accept(reservation));
        },
        refusal -> resume(() -> refuse(refusal)));
  }

  /** Hands the read memory to a new owner. */
  protected final Reservation takeReadMemory() {
    Reservation reservation = requireNonNull(readMemory);
    readMemory = null;
    return reservation;
  }

  protected final void releaseReadMemory() {
    if (readMemory != null) {
      takeReadMemory().release();
    }
  }

  /** Takes the turn of resources that have just been given their IDs. */
  final void takeTurnOn(long[] created, Step next) {
    requireNonNull(ticket).extend(created, () -> resume(next));
  }

  /**
   * Holds other servers' commits to these resources back, from a storage call until its outcome is
   * out.
   */
  protected final ChangeOrder.Claim claimOrder(long[] resources) {
    claim = context.order.claim(resources);
    return claim;
  }

  protected final void releaseOrder() {
    if (claim != null) {
      claim.release();
      claim = null;
    }
  }

  /** Subscribes the session, in place of the slots that were set aside. */
  protected final void subscribe(long id, long version, @Nullable String owner) {
    releaseSubscriptionSlots.run();
    context.subscriptions.add(session, id, version, owner);
  }

  protected final void storageFailed() {
    failBeforeWrite(RefusalReason.STORAGE_FAILED);
  }

  protected final void failBeforeWrite(RefusalReason reason) {
    resume(() -> refuse(Refusal.of(ErrorCode.STORAGE_ERROR, reason)));
  }

  protected final void succeed(Reply reply) {
    request.answer(reply);
    if (claim != null && claim.spansLoss()) {
      session.closeAfterOutput(CloseReason.MISSED_CHANGE);
    }
    release();
  }

  protected void refuse(Refusal refusal) {
    request.refuse(refusal);
    release();
  }

  void abandon(CloseReason reason) {
    request.abandon(reason);
    release();
  }

  final void release() {
    released = true;
    releaseOrder();
    releaseReadMemory();
    releaseSubscriptionSlots.run();
    if (ticket != null) {
      ticket.leave();
    }
    lease.forEach(Reservation::release);
    ended();
    requireNonNull(pass).finished();
  }
}
