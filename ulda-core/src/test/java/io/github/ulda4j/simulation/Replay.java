package io.github.ulda4j.simulation;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.JournalEntry.Action;
import io.github.ulda4j.storage.JournalStorage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** A journal consumer that rebuilds the records from the entries, and now and then fails. */
final class Replay implements JournalConsumer {
  private static final String NAME = "replay";

  private final World world;
  private final Database database;
  private final JournalStorage journal;
  private final Map<Long, State> records;

  private record State(long version, String owner, long size) {}

  /** Begins with the records that are stored now, and looks at the journal a few times. */
  Replay(World world, Database database) {
    this.world = world;
    this.database = database;
    journal = database.journal.consumers();
    records = new HashMap<>(stored());
    try {
      journal.register(NAME, DEFAULT_MAX_LAG);
    } catch (Exception impossible) {
      throw new IllegalStateException(impossible);
    }
    for (int i = 0; i < 4; i++) {
      world.within(40, this::deliver);
    }
  }

  void checkAtEnd() {
    JournalStorage.Delivery delivery;
    do {
      delivery = deliver();
    } while (delivery != JournalStorage.Delivery.NOTHING);
    world.check(records.equals(stored()), Rule.THE_JOURNAL_REPLAYED_EQUALS_THE_RECORDS, records);
  }

  @Override
  public void accept(List<JournalEntry> entries) {
    if (world.dice.oneIn(4)) {
      throw new Injected();
    }
    entries.forEach(this::replay);
    world.note(Milestone.JOURNAL_REPLAYED);
  }

  private JournalStorage.Delivery deliver() {
    try {
      return journal.deliver(NAME, this);
    } catch (Injected failure) {
      return JournalStorage.Delivery.MORE;
    } catch (Exception unexpected) {
      throw new IllegalStateException(unexpected);
    }
  }

  private void replay(JournalEntry entry) {
    Action action = entry.action();
    boolean isAssignment = action == Action.UNASSIGN || action == Action.ASSIGN;
    State expected =
        action == Action.CREATE || action == Action.ASSIGN
            ? null
            : new State(
                entry.version() - (isAssignment ? 0 : 1), entry.owner(), entry.previousSize());
    State before =
        action == Action.DELETE || action == Action.UNASSIGN
            ? records.remove(entry.id())
            : records.put(entry.id(), new State(entry.version(), entry.owner(), entry.size()));
    Connection writer =
        isAssignment
            ? null
            : database.history(entry.id()).get((int) entry.version()).writer().connection;
    world.check(
        Objects.equals(before, expected)
            && Objects.equals(entry.principal(), writer == null ? null : writer.getName()),
        Rule.THE_JOURNAL_REPLAYED_EQUALS_THE_RECORDS,
        entry);
  }

  private Map<Long, State> stored() {
    return database
        .records()
        .collect(
            Collectors.toMap(
                Version::id,
                row ->
                    new State(row.number(), database.owners.of(row.id()), row.payload().length)));
  }
}
