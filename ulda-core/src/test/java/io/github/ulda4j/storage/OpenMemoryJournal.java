package io.github.ulda4j.storage;

import java.util.function.Consumer;

/** Lets the simulation's database keep the real in-memory journal. */
public final class OpenMemoryJournal {
  private final MemoryJournal journal = new MemoryJournal(this, Long.MAX_VALUE);

  public JournalStorage consumers() {
    return journal;
  }

  public void append(Consumer<JournalEntries> commit) {
    journal.append(commit);
  }
}
