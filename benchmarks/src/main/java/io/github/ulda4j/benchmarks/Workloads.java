package io.github.ulda4j.benchmarks;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Sets up the connections of a plan and starts them working. */
final class Workloads {
  private static final int RECORDS_PER_FILLER = 50_000;

  private record Owner(Client client, List<Chain> chains) {}

  private final Plan plan;
  private final Loop loop;
  private final Meter meter;
  private final Payloads payloads;
  private final List<Owner> owners = new ArrayList<>();

  Workloads(Plan plan, Loop loop, Meter meter) {
    this.plan = plan;
    this.loop = loop;
    this.meter = meter;
    // Updates that grow and shrink in turn each change their owner's usage.
    int growth = plan.workload().equals("resize") ? 1 : 0;
    this.payloads = new Payloads(plan.payload(), plan.payload() + growth);
  }

  void start() {
    fill();
    switch (plan.workload()) {
      case "update", "resize" -> forEachOwner(o -> inTurn(o, Commands::update));
      case "read" -> forEachOwner(o -> inTurn(o, Commands::read));
      case "mixed" -> forEachOwner(o -> inTurn(o, Workloads::readOrUpdate));
      case "locked" -> updateLockedRows();
      case "create" ->
          forEachOwner(
              o ->
                  meter.repeat(
                      1,
                      done ->
                          Commands.create(o.client, Chain.fresh(plan.batch(), payloads), done)));
      case "delete" -> forEachOwner(this::delete);
      case "idle" -> forEachOwner(o -> {});
      case "fanout" -> watched(1, plan.connections());
      case "relay" -> watched(plan.connections(), 1);
      case "connect" -> visit((client, done) -> client.send("hello", "{}", reply -> done.run()));
      case "churn" -> visit(this::lifeOfARecord);
      default -> throw new IllegalArgumentException("unknown workload: " + plan.workload());
    }
  }

  /** Fails unless every record is stored as its owner knows it. */
  void verify() {
    owners.forEach(owner -> loop.await(done -> Commands.read(owner.client, owner.chains, done)));
  }

  private void fill() {
    for (int left = plan.records(); left > 0; left -= RECORDS_PER_FILLER) {
      Client filler = Client.connect(loop, plan.endpoint());
      List<Chain> chains = Chain.fresh(Math.min(left, RECORDS_PER_FILLER), payloads);
      loop.await(done -> Commands.create(filler, chains, done));
      filler.close();
    }
  }

  private void forEachOwner(Consumer<Owner> work) {
    for (int i = 0; i < plan.connections(); i++) {
      owner(i % 2 == 0 ? plan.endpoint() : plan.otherEndpoint());
    }
    owners.forEach(work);
  }

  private Owner owner(Endpoint server) {
    Owner owner =
        new Owner(Client.connect(loop, server), Chain.fresh(plan.sets() * plan.batch(), payloads));
    loop.await(
        done ->
            Commands.create(owner.client, Chain.fresh(plan.subscriptions(), Payloads.EMPTY), done));
    loop.await(done -> Commands.create(owner.client, owner.chains, done));
    if (Commands.isLarge(owner.chains.get(0))) {
      loop.await(done -> Commands.update(owner.client, owner.chains, done));
    }
    owners.add(owner);
    return owner;
  }

  private void inTurn(Owner owner, Commands.Command command) {
    inTurn(owner, 1, command);
  }

  /** Each command is for the set that has rested longest, and counts as that many operations. */
  private void inTurn(Owner owner, int weight, Commands.Command command) {
    Queue<List<Chain>> resting = new ArrayDeque<>();
    for (int first = 0; first < owner.chains.size(); first += plan.batch()) {
      resting.add(owner.chains.subList(first, first + plan.batch()));
    }
    for (int i = 0; i < plan.depth(); i++) {
      meter.repeat(
          weight,
          done -> {
            List<Chain> set = resting.remove();
            command.send(
                owner.client,
                set,
                () -> {
                  resting.add(set);
                  done.run();
                });
          });
    }
  }

  private static void readOrUpdate(Client client, List<Chain> chains, Runnable done) {
    if (ThreadLocalRandom.current().nextBoolean()) {
      Commands.read(client, chains, done);
    } else {
      Commands.update(client, chains, done);
    }
  }

  /** Each round locks the rows for a second, which is too short for their writers to be refused. */
  private void updateLockedRows() {
    forEachOwner(owner -> {});
    RowLocks rows = new RowLocks(plan.database());
    meter.repeat(
        owners.size(),
        done -> {
          Runnable arrive = Loop.afterCalls(owners.size(), done);
          rows.lock(owners.stream().flatMap(owner -> owner.chains.stream()).toList());
          owners.forEach(owner -> Commands.update(owner.client, owner.chains, arrive));
          loop.after(1, SECONDS, rows::unlock);
        });
  }

  /** Creates 64 commands' worth of records at a time. That takes time, but is not counted. */
  private void delete(Owner owner) {
    List<Chain> stock = new ArrayList<>();
    meter.repeat(
        1,
        ready -> {
          List<Chain> more =
              Chain.fresh(stock.isEmpty() ? Commands.MAX_ENTRIES * plan.batch() : 0, payloads);
          stock.addAll(more);
          Commands.create(owner.client, more, ready);
        },
        done -> {
          List<Chain> last = stock.subList(stock.size() - plan.batch(), stock.size());
          List<Chain> doomed = List.copyOf(last);
          last.clear();
          Commands.delete(owner.client, doomed, done);
        });
  }

  /** A round ends when the writer has its ACK and each watcher its notification. */
  private void watched(int writers, int watchersEach) {
    Map<Owner, List<Client>> audiences = new LinkedHashMap<>();
    for (int i = 0; i < writers; i++) {
      Owner writer = owner(plan.endpoint());
      List<Client> watchers = Client.connect(loop, plan.otherEndpoint(), watchersEach);
      watchers.forEach(watcher -> loop.await(done -> Commands.read(watcher, writer.chains, done)));
      audiences.put(writer, watchers);
    }
    audiences.forEach(
        (writer, watchers) ->
            inTurn(
                writer,
                watchersEach,
                (client, chains, done) -> {
                  Runnable arrive = Loop.afterCalls(watchersEach + 1, done);
                  Consumer<Client.Packet> onChange =
                      change -> {
                        Commands.expect(chains, change);
                        arrive.run();
                      };
                  watchers.forEach(watcher -> watcher.onChange(onChange));
                  Commands.update(client, chains, arrive);
                }));
  }

  /** Each round connects, does its work and leaves. */
  private void visit(BiConsumer<Client, Runnable> work) {
    for (int i = 0; i < plan.connections(); i++) {
      meter.repeat(
          1,
          done -> {
            var unused =
                new Client(
                    loop,
                    plan.endpoint(),
                    client ->
                        work.accept(
                            client,
                            () -> {
                              client.close();
                              done.run();
                            }));
          });
    }
  }

  private void lifeOfARecord(Client client, Runnable done) {
    List<Chain> chains = Chain.fresh(plan.batch(), payloads);
    Runnable delete = () -> Commands.delete(client, chains, done);
    Runnable read = () -> Commands.read(client, chains, delete);
    Commands.create(client, chains, () -> Commands.update(client, chains, read));
  }
}
