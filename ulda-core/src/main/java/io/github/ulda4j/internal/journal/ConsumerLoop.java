package io.github.ulda4j.internal.journal;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.storage.JournalStorage;

/** Delivers to one consumer again and again, and chooses the pauses in between. */
final class ConsumerLoop {
  /** Entries gather for this long, so that a busy server moves the position once for many. */
  static final long SHORTEST_PAUSE_MILLIS = 100;

  static final long LONGEST_IDLE_MILLIS = 1000;
  static final long LONGEST_BACK_OFF_MILLIS = 30_000;

  private final JournalStorage journal;
  private final String name;
  private final JournalConsumer consumer;
  private final Log log;
  private long pause;
  private boolean failing;

  ConsumerLoop(JournalStorage journal, String name, JournalConsumer consumer, Log log) {
    this.journal = journal;
    this.name = name;
    this.consumer = consumer;
    this.log = log;
  }

  /** Tries one delivery, and returns the milliseconds to wait before the next. */
  long step() {
    String who = "The journal consumer " + name;
    try {
      pause =
          switch (journal.deliver(name, consumer)) {
            case MORE -> 0;
            case CAUGHT_UP -> SHORTEST_PAUSE_MILLIS;
            case NOTHING, BUSY -> longerPause(LONGEST_IDLE_MILLIS);
            case UNREGISTERED -> {
              log.warn(who + " has been removed, and gets nothing until a server starts with it");
              yield longerPause(LONGEST_BACK_OFF_MILLIS);
            }
          };
      failing = false;
    } catch (JournalConsumer.GapException gap) {
      log.warn(who, () -> who + " has stopped: " + gap.getMessage());
      backOff();
    } catch (Throwable failure) {
      log.failure(who, failure);
      backOff();
    }
    return pause;
  }

  /** The first retry comes soon, however long the pauses of an idle journal had become. */
  private void backOff() {
    pause = failing ? longerPause(LONGEST_BACK_OFF_MILLIS) : SHORTEST_PAUSE_MILLIS;
    failing = true;
  }

  private long longerPause(long longest) {
    return Math.min(longest, Math.max(SHORTEST_PAUSE_MILLIS, 2 * pause));
  }
}
