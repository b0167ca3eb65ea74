package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Allocator;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.budget.WriteLimits;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.session.Shares;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.internal.stages.publish.ChangeOrder;
import io.github.ulda4j.internal.stages.publish.FeedListener;
import io.github.ulda4j.internal.stages.publish.KnownWitnesses;
import io.github.ulda4j.internal.stages.publish.Publisher;
import io.github.ulda4j.internal.stages.publish.Subscriptions;
import io.github.ulda4j.internal.stages.queue.LargeReads;
import io.github.ulda4j.internal.stages.queue.ResourceQueue;
import io.github.ulda4j.internal.stages.queue.SessionQueue;
import io.github.ulda4j.internal.stages.storage.StorageCalls;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.concurrent.Executor;

/**
 * The parts of one server that its commands pass through. All but the settings are guarded by the
 * lock.
 */
public final class PipelineContext {
  public final Settings settings;
  public final PipelineLock lock;
  public final Diagnostics diagnostics;
  public final Budgets budgets;
  public final WriteLimits writeLimits;
  public final ResourceQueue queue;
  final SessionQueue createsToReveal;
  final SessionQueue createsToAnswer;
  final Allocator readMemory;
  public final Allocator pinMemory;
  public final StorageCalls storage;
  final KnownWitnesses known;
  final Verification verification;
  public final Subscriptions subscriptions;
  public final Publisher publisher;
  public final ChangeOrder order;
  public final FeedListener feedListener;
  public final OwnerRules owners;
  public final AuditQueue audit;
  public final Sweeper sweeper;
  public final HostWrites hostWrites = new HostWrites(this);
  public final LargeReads largeReads;
  public final AdministrationGate administration = new AdministrationGate();

  public PipelineContext(
      Settings settings, StorageAdapter adapter, Environment environment, Log log) {
    this.settings = settings;
    lock = new PipelineLock(environment, log);
    diagnostics = new Diagnostics(lock, log, settings.observer());
    budgets = new Budgets(settings);
    writeLimits = new WriteLimits(budgets, adapter.maxRecordBytes());
    queue = new ResourceQueue(lock, budgets.get(Limit.QUEUE_SLOTS));
    largeReads = new LargeReads(queue);
    createsToReveal = new SessionQueue(lock);
    createsToAnswer = new SessionQueue(lock);
    readMemory = new Allocator(lock, budgets.get(Limit.READ_BYTES));
    pinMemory = new Allocator(lock, budgets.get(Limit.PINNED_BYTES));
    storage = new StorageCalls(lock, diagnostics, adapter, readMemory);
    subscriptions =
        new Subscriptions(
            lock,
            new Shares(budgets, Limit.SUBSCRIPTIONS),
            settings.limit(Limit.CONNECTION_SUBSCRIPTIONS));
    known =
        new KnownWitnesses(
            subscriptions, settings.limit(Limit.KNOWN_WITNESSES), adapter.ownership().isPresent());
    publisher = new Publisher(lock, subscriptions, budgets.get(Limit.OUTBOUND_BYTES));
    order =
        new ChangeOrder(
            lock,
            subscriptions,
            publisher,
            budgets.get(Limit.FEED_BYTES),
            settings.nanos(Timeout.FEED_WAIT));
    sweeper = new Sweeper(this, adapter.expiry().orElse(null));
    feedListener = new FeedListener(lock, order, budgets, sweeper::lookSoon);
    verification = new Verification(settings, feedListener);
    owners = new OwnerRules(settings);
    audit = new AuditQueue(this, settings.auditListener(), budgets.get(Limit.AUDIT_ENTRIES));
  }

  /** Returns where the plugins run that are called on behalf of a session, or of another caller. */
  Executor pluginsFor(Object caller) {
    return task -> lock.environment().runPlugin(caller, task);
  }
}
