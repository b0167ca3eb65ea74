package io.github.ulda4j.simulation;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.Usage;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.router.Router;
import io.github.ulda4j.storage.ChangeFeed;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;

/** One life of a real {@link Router}, from its start until it stops or crashes. */
final class Server {
  final World world;
  final Database database;
  final Threads threads;
  final Arrivals arrivals;
  final Ledger ledger;
  final Router router;
  final List<Connection> connections = new ArrayList<>();

  /** The reasons for which this server has had cause to drop a connection. */
  final Set<CloseReason> causesToClose = EnumSet.noneOf(CloseReason.class);

  /** Whether the calls to its storage are an {@link Administrator}'s just now. */
  boolean isAdministered;

  private final SpoolDisk disk;
  private final int number;
  private final Optional<ChangeFeed> feed;
  private boolean stopping;
  private boolean crashed;
  private boolean gone;

  Server(World world, Database database) {
    this.world = world;
    this.database = database;
    number = world.nextNumber();
    disk = new SpoolDisk(this);
    threads = new Threads(world, world.scenario.hasDisk ? disk : null);
    arrivals = new Arrivals(world);
    ledger = new Ledger(world);
    Adapter adapter = Adapter.of(this);
    Log log = new Log(threads, new ErrorLog(world), false);
    router = new Router(Plugins.settingsFor(this), adapter, threads, log);
    try {
      threads.watch(router);
      feed = router.follow(adapter);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
    noteStandingCauses(world.scenario);
    if (ledger.isKept) {
      world.afterEachEvent(() -> connections.forEach(Connection::lookAtHeldOutput));
    }
  }

  private void noteStandingCauses(Scenario scenario) {
    if (scenario.visits > 0) {
      causesToClose.add(CloseReason.REVOKED);
      causesToClose.add(CloseReason.MISSED_CHANGE);
    }
    if (scenario.expires) {
      causesToClose.add(CloseReason.MISSED_CHANGE);
    }
    if (scenario.isTight(Limit.ASSEMBLY_BYTES)) {
      causesToClose.add(CloseReason.ASSEMBLY_EVICTED);
    }
    if (scenario.isTight(Limit.OUTBOUND_BYTES)) {
      causesToClose.add(CloseReason.OUTPUT_EVICTED);
    }
    if (scenario.isTight(Limit.CONNECTION_OUTBOUND_BYTES, Limit.CONNECTION_OUTBOUND_MESSAGES)) {
      causesToClose.add(CloseReason.OUTPUT_OVERFLOW);
    }
    if (scenario.largePayloads || scenario.wideWrites) {
      causesToClose.add(CloseReason.CHANGE_TOO_LARGE);
    }
    if (scenario.hasFeed
        && (scenario.isTight(Limit.FEED_BYTES) || scenario.isShort(Timeout.FEED_WAIT))) {
      causesToClose.add(CloseReason.MISSED_CHANGE);
    }
  }

  boolean isStopping() {
    return stopping;
  }

  boolean isGone() {
    return gone;
  }

  void crash() {
    world.trace(this, "crashes", "");
    crashed = true;
    threads.kill();
    leave();
    connections.forEach(Connection::cut);
  }

  /** Begins a graceful stop. */
  void stop(Runnable onStopped) {
    world.trace(this, "begins to stop", "");
    if (arrivals.anyMatch(Op::isAwaited)) {
      world.note(Milestone.STOPPED_WITH_WORK_PENDING);
    }
    stopping = true;
    router.shutdown().thenRun(() -> world.afterThisEvent(() -> stopped(onStopped)));
  }

  void stopNow() {
    causesToClose.add(CloseReason.SHUTDOWN);
    router.shutdownNow();
    feed.ifPresent(ChangeFeed::close);
  }

  private void stopped(Runnable next) {
    world.trace(this, "has stopped", "");
    leave();
    checkUsage(Rule.RESERVATIONS_RETURN_TO_ZERO, (limit, usage) -> usage.used() == 0);
    ledger.checkAllReported();
    next.run();
  }

  private void leave() {
    gone = true;
    feed.ifPresent(ChangeFeed::close);
  }

  /** Checks a server that has stopped, once its threads have had time to finish. */
  void checkFilesClosed() {
    world.check(crashed || disk.openFiles() == 0, Rule.RESERVATIONS_RETURN_TO_ZERO, "a file");
  }

  void checkBudgets() {
    checkUsage(
        Rule.BUDGETS_HOLD,
        (limit, usage) -> usage.used() >= 0 && (usage.used() <= usage.limit() || mayRound(limit)));
  }

  /** Storage bounds a read by its length, and a large array is charged as whole heap regions. */
  private boolean mayRound(Limit limit) {
    return world.scenario.largePayloads
        && (limit == Limit.READ_BYTES || limit == Limit.PINNED_BYTES);
  }

  /** Checks a server that has nothing left to do: all that it holds is for its open connections. */
  void checkIdle() {
    List<Connection> open = connections.stream().filter(Connection::isOpen).toList();
    world.check(!arrivals.anyMatch(Op::isAwaited), Rule.NOBODY_IS_LEFT_WAITING, this);
    open.forEach(connection -> connection.view.checkCurrent());
    ledger.checkAllReported();
    checkUsage(
        Rule.RESERVATIONS_RETURN_TO_ZERO,
        (limit, usage) ->
            switch (limit) {
              case HEAP_BYTES -> usage.used() == 0 || !open.isEmpty();
              case CONNECTIONS -> usage.used() == open.size();
              case SUBSCRIPTIONS ->
                  usage.used() == open.stream().mapToInt(c -> c.view.size()).sum();
              case STAGING_BYTES ->
                  usage.used() == 0 || open.stream().anyMatch(c -> c.transfers.mayHoldUpload());
              case PINNED_BYTES ->
                  usage.used() == 0 || open.stream().anyMatch(c -> c.transfers.mayHoldPin());
              case SPOOL_BYTES ->
                  (usage.used() == 0 && disk.openFiles() == 0)
                      || open.stream()
                          .anyMatch(c -> c.transfers.mayHoldUpload() || c.transfers.mayHoldPin());
              default -> usage.used() == 0;
            });
  }

  private void checkUsage(Rule rule, BiPredicate<Limit, Usage> isRight) {
    router
        .usage()
        .forEach(
            (limit, usage) -> {
              if (!isRight.test(limit, usage)) {
                throw world.broken(rule, this + " with " + limit + " at " + usage, null);
              }
            });
  }

  @Override
  public String toString() {
    return "server" + number;
  }
}
