package io.github.ulda4j.benchmarks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Sets up the connections of a plan and starts them working. */
final class Workloads {
  private static final int RECORDS_PER_FILLER = 50_000;

  private record Owner(Client client, List<Chain> chains) {}

  private final Plan plan;
  private final Loop loop;
  private final Meter meter;
  private final byte[] payload;
  private final List<Owner> owners = new ArrayList<>();

  Workloads(Plan plan, Loop loop, Meter meter) {
    this.plan = plan;
    this.loop = loop;
    this.meter = meter;
    this.payload = Chain.randomBytes(plan.payload());
  }

  void start() {
    fill();
    switch (plan.workload()) {
      case "update" ->
          forEachOwner(o -> meter.repeat(1, done -> Commands.update(o.client, o.chains, done)));
      case "resize" -> forEachOwner(this::resize);
      case "read" ->
          forEachOwner(o -> meter.repeat(1, done -> Commands.read(o.client, o.chains, done)));
      case "create" ->
          forEachOwner(
              o ->
                  meter.repeat(
                      1, done -> Commands.create(o.client, fresh(plan.batch(), payload), done)));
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
      Client filler = connect(plan.port());
      List<Chain> chains = fresh(Math.min(left, RECORDS_PER_FILLER), payload);
      loop.await(done -> Commands.create(filler, chains, done));
      filler.close();
    }
  }

  private void forEachOwner(Consumer<Owner> work) {
    for (int i = 0; i < plan.connections(); i++) {
      owner(i % 2 == 0 ? plan.port() : plan.otherPort());
    }
    owners.forEach(work);
  }

  private Owner owner(int port) {
    Owner owner = new Owner(connect(port), fresh(plan.batch(), payload));
    loop.await(
        done -> Commands.create(owner.client, fresh(plan.subscriptions(), new byte[0]), done));
    loop.await(done -> Commands.create(owner.client, owner.chains, done));
    if (Commands.isLarge(owner.chains.get(0))) {
      loop.await(done -> Commands.update(owner.client, owner.chains, done));
    }
    owners.add(owner);
    return owner;
  }

  /** Updates that grow and shrink in turn, so that each changes its owner's usage. */
  private void resize(Owner owner) {
    byte[] longer = Chain.randomBytes(payload.length + 1);
    meter.repeat(
        1,
        done -> {
          owner.chains.forEach(
              chain -> chain.payload = chain.payload.length == payload.length ? longer : payload);
          Commands.update(owner.client, owner.chains, done);
        });
  }

  /** Creates 64 commands' worth of records at a time. That takes time, but is not counted. */
  private void delete(Owner owner) {
    List<Chain> stock = new ArrayList<>();
    meter.repeat(
        1,
        ready -> {
          List<Chain> more =
              fresh(stock.isEmpty() ? Commands.MAX_ENTRIES * plan.batch() : 0, payload);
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
      Owner writer = owner(plan.port());
      List<Client> watchers =
          Stream.generate(() -> connect(plan.otherPort())).limit(watchersEach).toList();
      watchers.forEach(watcher -> loop.await(done -> Commands.read(watcher, writer.chains, done)));
      audiences.put(writer, watchers);
    }
    audiences.forEach(
        (writer, watchers) ->
            meter.repeat(
                watchersEach,
                done -> {
                  AtomicInteger awaited = new AtomicInteger(watchersEach + 1);
                  Runnable arrive =
                      () -> {
                        if (awaited.decrementAndGet() == 0) {
                          done.run();
                        }
                      };
                  Consumer<Client.Packet> onChange =
                      change -> {
                        Commands.expect(writer.chains, change);
                        arrive.run();
                      };
                  watchers.forEach(watcher -> watcher.onChange(onChange));
                  Commands.update(writer.client, writer.chains, arrive);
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
                    plan.port(),
                    plan.transport(),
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
    List<Chain> chains = fresh(plan.batch(), payload);
    Runnable delete = () -> Commands.delete(client, chains, done);
    Runnable read = () -> Commands.read(client, chains, delete);
    Commands.create(client, chains, () -> Commands.update(client, chains, read));
  }

  private Client connect(int port) {
    CompletableFuture<Client> connected = new CompletableFuture<>();
    Client client = new Client(loop, port, plan.transport(), connected::complete);
    loop.runUntil(connected::isDone);
    return client;
  }

  private static List<Chain> fresh(int count, byte[] payload) {
    List<Chain> chains = new ArrayList<>(count);
    while (chains.size() < count) {
      chains.add(new Chain(payload));
    }
    return chains;
  }
}
