package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.Settings;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.budget.Waitlist;
import io.github.ulda4j.internal.budget.WriteLimits;
import io.github.ulda4j.internal.publish.ChangeOrder;
import io.github.ulda4j.internal.publish.Publisher;
import io.github.ulda4j.internal.publish.Subscriptions;
import io.github.ulda4j.internal.queue.ResourceQueue;
import io.github.ulda4j.internal.queue.SessionQueue;
import io.github.ulda4j.internal.runtime.Diagnostics;
import io.github.ulda4j.internal.runtime.Environment;
import io.github.ulda4j.internal.runtime.Log;
import io.github.ulda4j.internal.runtime.Section;
import io.github.ulda4j.internal.storage.StorageCalls;
import io.github.ulda4j.internal.transfer.Pins;
import io.github.ulda4j.internal.transfer.Uploads;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.concurrent.Executor;

/**
 * The parts of one server that its commands pass through. All but the settings belong to the
 * section.
 */
final class Stages {
  final Settings settings;
  final Section section;
  final Diagnostics diagnostics;
  final Executor plugins;
  final Budgets budgets;
  final WriteLimits writeLimits;
  final ResourceQueue queue;
  final SessionQueue createsToReveal;
  final SessionQueue createsToAnswer;
  final Waitlist readMemory;
  final Waitlist pinMemory;
  final StorageCalls storage;
  final RecentWitnesses recent;
  final Verification verification;
  final Subscriptions subscriptions;
  final Publisher publisher;
  final ChangeOrder order;
  final Uploads uploads;
  final Pins pins;

  Stages(Settings settings, StorageAdapter adapter, Environment environment, Log log) {
    this.settings = settings;
    section = new Section(environment, log);
    diagnostics = new Diagnostics(section, log, settings.observer());
    plugins = environment::runPlugin;
    budgets = new Budgets(settings);
    writeLimits = new WriteLimits(settings, adapter.maxRecordBytes());
    queue = new ResourceQueue(section, budgets.get(Limit.QUEUE_SLOTS));
    createsToReveal = new SessionQueue(section);
    createsToAnswer = new SessionQueue(section);
    readMemory = new Waitlist(section, budgets.get(Limit.READ_BYTES));
    pinMemory = new Waitlist(section, budgets.get(Limit.PINNED_BYTES));
    storage = new StorageCalls(section, diagnostics, adapter, readMemory);
    recent = new RecentWitnesses(section, storage);
    verification = new Verification(settings, plugins);
    subscriptions =
        new Subscriptions(
            budgets.get(Limit.SUBSCRIPTIONS), settings.limit(Limit.CONNECTION_SUBSCRIPTIONS));
    publisher = new Publisher(subscriptions, budgets.get(Limit.OUTBOUND_BYTES));
    order =
        new ChangeOrder(
            section,
            subscriptions,
            publisher,
            budgets.get(Limit.FEED_BYTES),
            settings.nanos(Timeout.FEED_WAIT));
    uploads =
        new Uploads(section, diagnostics, settings, writeLimits, budgets.get(Limit.STAGING_BYTES));
    pins = new Pins(section, diagnostics, settings.nanos(Timeout.PIN));
  }
}
