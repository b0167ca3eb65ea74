package io.github.ulda4j.simulation.crowd;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.router.Router;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.NewResource;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.slf4j.event.EventRecordingLogger;
import org.slf4j.event.Level;
import org.slf4j.event.SubstituteLoggingEvent;
import org.slf4j.helpers.SubstituteLogger;

/**
 * One run of a real {@link Router} with small budgets, slow storage and far too many clients.
 *
 * <p>It is either a storm of equals, or one greedy client beside a few modest ones. Nobody may be
 * evicted, or refused before {@link Timeout#OVERLOAD_WAIT}; the modest may not even be held back.
 */
final class Crowd implements ServerObserver {
  /** What the runs must reach, or their passing would say little. */
  enum Sight {
    COMMAND_HELD,
    MODEST_CLIENT_WENT_AHEAD,
    PACKET_WAITED,
    WAITED_TOO_LONG,
    SUBSCRIPTION_REFUSED,
    CONNECTION_REFUSED,
    CONNECTION_DISPLACED,
    CONNECTION_WAITED,
    RATE_REACHED
  }

  private static final int ASSEMBLY_BYTES = 1_500_000;
  private static final int CONNECTIONS = 100;
  private static final int RECORDS = 64;

  final Timeline timeline;
  final Settings settings;
  final Router router;
  final boolean hasFewSubscriptions;

  /** Whether a few equals send packets of up to a third of their budget, as at -Xmx256m. */
  final boolean hasHugePackets;

  /** The longest that a client takes to accept a reply. */
  final int writeMillis;

  private final InMemoryStorage storage = new InMemoryStorage();
  private final Queue<SubstituteLoggingEvent> log = new ArrayDeque<>();
  private final Set<Sight> sights = EnumSet.noneOf(Sight.class);
  private final List<Link> links = new ArrayList<>();
  private final boolean isStorm;
  private final boolean storageSticks;
  private final long[] records;
  private String violation;

  Crowd(long seed) {
    timeline = new Timeline(seed);
    isStorm = timeline.oneIn(2);
    storageSticks = timeline.oneIn(5);
    hasFewSubscriptions = !isStorm && timeline.oneIn(3);
    hasHugePackets = isStorm && !storageSticks && timeline.oneIn(4);
    writeMillis = timeline.oneIn(3) ? 500 : 2;
    records = store(RECORDS);
    settings =
        new Settings(
            limits(),
            Map.of(
                Timeout.OVERLOAD_WAIT, Duration.ofSeconds(storageSticks ? 1 : 600),
                Timeout.READ_WAIT, Duration.ofMillis(storageSticks ? 5000 : 50)),
            WitnessVerifier.compactV1(),
            null,
            null,
            this,
            null,
            null,
            null,
            null,
            null,
            Path.of(System.getProperty("java.io.tmpdir")));
    EventRecordingLogger logger =
        new EventRecordingLogger(new SubstituteLogger("", log, false), log);
    router = new Router(settings, storage, timeline, new Log(timeline, logger, true));
  }

  /**
   * Sets every limit that matters, because the defaults depend on the heap and a replay must not.
   */
  private Map<Limit, Long> limits() {
    Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    limits.put(Limit.HEAP_BYTES, 1L << 30);
    limits.put(Limit.CONNECTIONS, (long) CONNECTIONS);
    limits.put(Limit.ASSEMBLY_BYTES, (long) ASSEMBLY_BYTES);
    limits.put(Limit.PENDING_COMMANDS, perhaps(64, 128));
    limits.put(Limit.QUEUE_SLOTS, perhaps(128, 512));
    limits.put(Limit.INGRESS_BYTES, hasHugePackets ? 550_000 : perhaps(150_000, 400_000));
    limits.put(Limit.OUTBOUND_BYTES, perhaps(1_000_000, 2_000_000));
    limits.put(Limit.READ_BYTES, isStorm && !hasHugePackets ? perhaps(40_000, 100_000) : 1 << 30);
    limits.put(Limit.SUBSCRIPTIONS, hasFewSubscriptions ? 1000L : 1 << 30);
    limits.put(Limit.CONNECTION_SUBSCRIPTIONS, 1000L);
    limits.put(Limit.PRINCIPAL_CONNECTIONS, perhaps(10, 60));
    limits.put(Limit.PRINCIPAL_COMMAND_RATE, perhaps(20, 100));
    return limits;
  }

  private long perhaps(int lowest, int highest) {
    return timeline.oneIn(2) ? timeline.between(lowest, highest) : 1 << 30;
  }

  /** Returns what was seen, or throws if a rule was broken. */
  Set<Sight> run() {
    timeline.slowStorage(
        MILLISECONDS.toNanos(timeline.between(1, 5)), storageSticks ? SECONDS.toNanos(3) : 0);
    if (isStorm) {
      arriveAsEquals();
    } else {
      arriveBesideAGreedyClient();
    }
    timeline.run(this::checkBudgets);
    check(links.stream().allMatch(Link::isDone), "a client was left waiting");
    links.forEach(Link::leave);
    timeline.run(this::checkBudgets);
    router.usage().forEach((limit, usage) -> check(usage.used() == 0, limit + " is at " + usage));
    check(router.shutdown().isDone(), "the server does not stop");
    checkBudgets();
    return sights;
  }

  private void arriveAsEquals() {
    Party proxy = timeline.oneIn(2) ? new Party(null, Party.address(0), false) : null;
    int count = hasHugePackets ? timeline.between(3, 10) : CONNECTIONS - 1;
    for (int i = 1; i <= count; i++) {
      Party own = new Party(null, timeline.oneIn(2) ? Party.address(i) : null, false);
      arrive(proxy == null ? own : proxy, 0, 20);
    }
  }

  private void arriveBesideAGreedyClient() {
    Party greedy = new Party(timeline.oneIn(2) ? "greedy" : null, Party.address(0), false);
    for (int i = 0; i < CONNECTIONS + 20; i++) {
      arrive(greedy, 0, 20);
    }
    for (int i = 1; i <= 3; i++) {
      arrive(new Party(timeline.oneIn(2) ? "modest" + i : null, Party.address(i), true), 20, 100);
    }
  }

  private void arrive(Party party, int afterMillis, int withinMillis) {
    Link link = new Link(this, party);
    links.add(link);
    timeline.schedule(
        MILLISECONDS.toNanos(afterMillis), () -> timeline.within(withinMillis, link::open));
  }

  int payloadSize() {
    return hasHugePackets
        ? timeline.between(400_000, ASSEMBLY_BYTES / 3)
        : timeline.between(1, 30_000);
  }

  /** A modest client reads a record of its own, since it would wait for others on a shared one. */
  long[] recordsFor(Party party) {
    if (party.modest) {
      return store(1);
    }
    int first = timeline.between(0, RECORDS - 16);
    return timeline.oneIn(2)
        ? store(timeline.between(1, 16))
        : Arrays.copyOfRange(records, first, first + timeline.between(1, 16));
  }

  private long[] store(int count) {
    return storage.create(Collections.nCopies(count, new NewResource(new byte[1], new byte[1000])));
  }

  long limit(Limit limit) {
    return settings.limit(limit);
  }

  long linksOf(Party party) {
    return links.stream().filter(link -> link.belongsTo(party)).count();
  }

  boolean isHoldingCommands() {
    return links.stream().anyMatch(Link::isHeld);
  }

  void note(Sight sight) {
    sights.add(sight);
  }

  /** The first violation is kept for later, because the server contains what its peers throw. */
  void check(boolean holds, String otherwise) {
    if (!holds && violation == null) {
      violation = otherwise;
    }
  }

  private void checkBudgets() {
    router
        .usage()
        .forEach(
            (limit, usage) ->
                check(usage.used() >= 0 && usage.used() <= usage.limit(), limit.name()));
    for (SubstituteLoggingEvent line = log.poll(); line != null; line = log.poll()) {
      if (line.getLevel() == Level.ERROR) {
        throw new AssertionError(line.getMessage(), line.getThrowable());
      }
    }
    if (violation != null) {
      throw new AssertionError(violation + ", with " + settings.limits());
    }
  }

  @Override
  public void connectionClosed(CloseReason reason) {
    if (reason == CloseReason.DISPLACED && !isStorm) {
      note(Sight.CONNECTION_DISPLACED);
    } else {
      check(reason == CloseReason.CLIENT_CLOSED, "a connection was closed as " + reason);
    }
  }
}
