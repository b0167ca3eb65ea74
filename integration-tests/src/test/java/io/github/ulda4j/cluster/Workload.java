package io.github.ulda4j.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.testkit.Transport;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;

/**
 * Two writers, a reader and a watcher on each server, which race for a few records and connect
 * again whenever they are dropped. The seed fixes their choices, though not their timing. One more
 * actor has {@link Mortals} expire.
 */
final class Workload implements AutoCloseable {
  /** How many records the writers race for, give or take those just created or deleted. */
  private static final int CONTESTED = 8;

  /** What the quota leaves for those records: about their usual size, so that it is often hit. */
  private static final int HEADROOM = 8000;

  /** How many writes on a server show that it works. */
  private static final int PROGRESS = 10;

  final Run run;
  private final History history;
  private final Mortals mortals;
  private final List<Long> contested = new CopyOnWriteArrayList<>();

  /** More records than fit one ordinary command. */
  private final List<Long> wide = new ArrayList<>();

  private final long large;
  private final List<Transport> transports;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<CompletableFuture<Void>> actors = new ArrayList<>();
  private final List<AtomicLong> drops = new ArrayList<>();
  private final ReadWriteLock pause = new ReentrantReadWriteLock(true);
  private volatile boolean stopped;

  Workload(Run run, long seed) {
    this(run, seed, List.of(Transport.WEBSOCKET));
  }

  /**
   * A polling client that is cut off holds its budgets until its heartbeat fails, in two minutes.
   */
  Workload(Run run, long seed, List<Transport> transports) {
    this.transports = transports;
    this.run = run;
    history = run.history;
    Client owner = run.connect(0);
    contested.addAll(owner.create(CONTESTED, Version.SMALL));
    wide.addAll(owner.create(64, Version.SMALL));
    wide.addAll(owner.create(2, Version.SMALL));
    large = owner.create(1, Version.LARGE).get(0);
    owner.create(1, Quotas.BYTES - Version.LARGE - wide.size() * Version.SMALL - HEADROOM);
    run.disconnect(owner);

    Random seeds = new Random(seed);
    mortals = new Mortals(run.cluster);
    Random fates = new Random(seeds.nextLong());
    actors.add(CompletableFuture.runAsync(() -> keepMortals(fates), threads));
    for (Server server : run.cluster.servers) {
      AtomicLong dropped = new AtomicLong();
      drops.add(dropped);
      for (BiConsumer<Client, Random> role :
          List.<BiConsumer<Client, Random>>of(this::write, this::write, this::read, this::watch)) {
        Random random = new Random(seeds.nextLong());
        actors.add(CompletableFuture.runAsync(() -> act(server, role, random, dropped), threads));
      }
    }
  }

  /** Waits until a server has acknowledged some more writes. */
  void awaitProgress(Server server) {
    awaitWrites(server, Outcome.OK, PROGRESS, () -> {});
  }

  /** Does something, and waits until that many more writes to a server have ended like this. */
  void awaitWrites(Server server, Outcome outcome, int count, Runnable cause) {
    long target = server.writes(outcome) + count;
    cause.run();
    awaitThat(count + " more writes end as " + outcome, () -> server.writes(outcome) >= target);
  }

  /** Fails at once if an actor does. */
  private void awaitThat(String what, BooleanSupplier condition) {
    run.cluster.awaitThat(
        what,
        () -> {
          actors.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
          return condition.getAsBoolean();
        });
  }

  /**
   * Does something while no client has a command under way, and no record is about to be deleted.
   */
  void whilePaused(Runnable action) {
    pause.writeLock().lock();
    try {
      mortals.awaitSwept();
      action.run();
    } finally {
      pause.writeLock().unlock();
    }
  }

  /** Returns how many connections to a server have ended against their client's will. */
  long drops(Server server) {
    return drops.get(run.cluster.servers.indexOf(server)).get();
  }

  /** Stops once every server works again, and checks the run. */
  Run.Totals verify() {
    run.cluster.heal();
    run.cluster.servers.forEach(this::awaitProgress);
    awaitThat("one record has expired, and one was renewed", mortals::hasSeenBothFates);
    stopped = true;
    actors.forEach(CompletableFuture::join);
    mortals.verify();
    return run.verify();
  }

  @Override
  public void close() {
    stopped = true;
    run.close();
    CompletableFuture.allOf(actors.toArray(CompletableFuture[]::new))
        .exceptionally(e -> null)
        .join();
    threads.shutdown();
  }

  private void keepMortals(Random random) {
    while (!stopped) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(random.nextInt(60)));
      pause.readLock().lock();
      try {
        mortals.liveOneLife(random);
      } finally {
        pause.readLock().unlock();
      }
    }
  }

  private void act(
      Server server, BiConsumer<Client, Random> role, Random random, AtomicLong dropped) {
    Client client = null;
    while (!stopped) {
      // The pause leaves CPU time for servers that are starting.
      LockSupport.parkNanos(MILLISECONDS.toNanos(random.nextInt(60)));
      if (client == null) {
        Transport transport = transports.get(random.nextInt(transports.size()));
        client = run.tryConnect(server, transport).orElse(null);
        continue;
      }
      pause.readLock().lock();
      try {
        role.accept(client, random);
      } finally {
        pause.readLock().unlock();
      }
      boolean connected = client.isConnected();
      dropped.addAndGet(connected ? 0 : 1);
      if (!connected || random.nextInt(300) == 0) {
        run.disconnect(client);
        client = null;
      }
    }
  }

  private void write(Client client, Random random) {
    contested.removeIf(history::isGone);
    int dice = random.nextInt(200);
    boolean staged = random.nextInt(8) == 0;
    List<Long> some = sample(random, 1 + random.nextInt(4));
    if (some.isEmpty() || (dice < 20 && contested.size() <= CONTESTED)) {
      contested.addAll(client.create(1 + random.nextInt(3), Version.SMALL));
    } else if (dice < 20) {
      client.write(history.delete(some), staged);
    } else if (dice < 21) {
      Version big = history.update(List.of(large), Version.LARGE).get(0);
      Version small = history.newest(some.get(0)).next(big.write(), Version.SMALL);
      client.write(List.of(small, big), true);
    } else if (dice < 25) {
      client.write(history.update(wide, Version.SMALL), true);
    } else {
      List<Long> ids = dice < 100 ? some : some.subList(0, 1);
      client.write(history.update(ids, Version.SMALL + random.nextInt(3000)), staged);
    }
  }

  private void read(Client client, Random random) {
    List<Long> some = sample(random, 1 + random.nextInt(CONTESTED));
    if (some.isEmpty() || random.nextInt(100) == 0) {
      client.readLarge(large);
    } else {
      client.read(some);
    }
  }

  /** Watches everything, and reads nothing twice, so that it depends on notifications alone. */
  private void watch(Client client, Random random) {
    for (long id : contested) {
      if (!client.watches(id) && !history.isGone(id)) {
        client.read(List.of(id));
      }
    }
    List<Long> unwatched = wide.stream().filter(id -> !client.watches(id)).limit(64).toList();
    if (!unwatched.isEmpty()) {
      client.read(unwatched);
    } else if (!client.watches(large)) {
      client.readLarge(large);
    } else {
      client.listen();
    }
  }

  private List<Long> sample(Random random, int count) {
    List<Long> ids = new ArrayList<>(contested);
    Collections.shuffle(ids, random);
    return ids.subList(0, Math.min(count, ids.size()));
  }
}
