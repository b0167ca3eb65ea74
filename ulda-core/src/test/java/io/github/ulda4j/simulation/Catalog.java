package io.github.ulda4j.simulation;

import io.github.ulda4j.internal.protocol.ProtocolLimits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The records whose IDs the clients know, and contents for them. */
final class Catalog {
  private static final long ABSENT = 1_000_000;

  /** Payloads that travel alone, that need fragments to be read, and that fit no packet. */
  private static final List<byte[]> LARGE =
      Stream.of(
              300_000,
              ProtocolLimits.MAX_FRAGMENT + 1,
              ProtocolLimits.MAX_ATTACHMENT + 1,
              2 * ProtocolLimits.MAX_FRAGMENT + 10_000)
          .map(size -> randomBytes(new Dice(size), size))
          .toList();

  private final World world;
  private final Dice dice;
  private final Database database;
  private final List<Long> ids = new ArrayList<>();

  Catalog(World world, Database database) {
    this.world = world;
    this.dice = world.dice;
    this.database = database;
    while (ids.size() < world.scenario.records) {
      // The oldest record is the favourite, so a large one has several readers at once.
      boolean large = world.scenario.largePayloads && ids.isEmpty();
      Version first =
          database.insert(
              firstWitness(), large ? LARGE.get(LARGE.size() - 1) : payload(true), null);
      ids.add(first.id());
      if (world.scenario.expires && dice.oneIn(2)) {
        database.lifetimes.seed(first.id());
      }
      if (world.scenario.hasOwners() && dice.oneIn(world.scenario.wideWrites ? 100 : 2)) {
        database.owners.assign(first, dice.pick(Owners.NAMES));
      }
    }
  }

  void add(long[] created) {
    Arrays.stream(created).forEach(ids::add);
  }

  /** Picks up to that many records, in any order. The oldest are favoured, so that clients race. */
  long[] pick(int count) {
    ids.removeIf(id -> database.live(id) == null && dice.oneIn(2));
    List<Long> left = new ArrayList<>(ids);
    if (left.isEmpty() || world.strikes(Fault.CLIENT_NAMES_ABSENT_RECORD)) {
      left.add(0, ABSENT);
    }
    long[] picked = new long[Math.min(count, left.size())];
    Arrays.setAll(picked, i -> left.remove(dice.between(0, Math.min(3, left.size() - 1))));
    return picked;
  }

  Witness firstWitness() {
    return new Witness(dice.between(0, Witness.CHAINS - 1), 0);
  }

  Witness storedWitness(long id) {
    Version current = database.current(id);
    return current == null ? firstWitness() : current.witness();
  }

  byte[] payload(boolean mayExceedPacket) {
    if (world.scenario.largePayloads && dice.oneIn(3)) {
      return dice.pick(mayExceedPacket ? LARGE : LARGE.subList(0, 2));
    }
    return randomBytes(dice, dice.between(0, dice.oneIn(6) ? 3000 : 16));
  }

  private static byte[] randomBytes(Dice dice, int size) {
    byte[] bytes = new byte[size];
    dice.fill(bytes);
    return bytes;
  }
}
