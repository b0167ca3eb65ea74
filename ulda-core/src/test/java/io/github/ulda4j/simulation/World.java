package io.github.ulda4j.simulation;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;

/** The clock of one run, and its events, which happen one at a time in the order of their times. */
final class World {
  private static final int MAX_EVENTS = 50_000;

  /** Longer than any wait of a command, and shorter than the life of an idle upload or pin. */
  private static final long QUIET = SECONDS.toNanos(60);

  final Dice dice;
  final Scenario scenario;
  final Coverage coverage = new Coverage();

  private final Consumer<String> trace;
  private final Queue<Event> events = new PriorityQueue<>();
  private final Queue<Runnable> checksDue = new ArrayDeque<>();
  private final List<Runnable> afterEachEvent = new ArrayList<>();
  private long now;
  private int scheduled;
  private int names;
  private AssertionError violation;

  private record Event(long time, int number, Runnable task) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return time == other.time ? number - other.number : Long.compare(time, other.time);
    }
  }

  /** The trace may be null. */
  World(long seed, Consumer<String> trace) {
    this.dice = new Dice(seed);
    this.scenario = new Scenario(dice);
    this.trace = trace;
    trace("scenario", "is", scenario);
  }

  long now() {
    return now;
  }

  /** Returns a number that is higher than any before, to name something in the trace. */
  int nextNumber() {
    return ++names;
  }

  /** Returns what cancels the task. */
  Runnable after(long nanos, Runnable task) {
    Event event = new Event(now + Math.max(0, nanos), scheduled++, task);
    events.add(event);
    return () -> events.remove(event);
  }

  /** Runs a task after a delay of up to that many milliseconds. */
  void within(int millis, Runnable task) {
    after((long) (dice.fraction() * MILLISECONDS.toNanos(millis)), task);
  }

  /** Runs a task after the time that a thread or a message needs to get somewhere. */
  void soon(Runnable task) {
    within(strikes(Fault.HICCUP) ? 100 : 1, task);
  }

  /** Runs a check when the current event is over, and all that it queued has been seen. */
  void afterThisEvent(Runnable check) {
    checksDue.add(check);
  }

  /** Runs a task after every event from now on, ahead of the checks that are due. */
  void afterEachEvent(Runnable task) {
    afterEachEvent.add(task);
  }

  /** Lets events happen until nothing more would for a long time. */
  void settle() {
    while (!events.isEmpty() && events.element().time - now < QUIET) {
      Event event = events.remove();
      now = event.time;
      event.task.run();
      afterEachEvent.forEach(Runnable::run);
      while (!checksDue.isEmpty()) {
        checksDue.remove().run();
      }
      check(scheduled < MAX_EVENTS, Rule.NOBODY_IS_LEFT_WAITING, "the run does not end");
      if (violation != null) {
        throw violation;
      }
    }
  }

  boolean hasEvents() {
    return !events.isEmpty();
  }

  /** Decides whether a fault happens now. */
  boolean strikes(Fault fault) {
    double rate = scenario.rate(fault);
    boolean strikes = rate > 0 && dice.fraction() < rate;
    if (strikes) {
      note(fault);
    }
    return strikes;
  }

  void note(Enum<?> event) {
    coverage.count(event);
    trace("", "*", event);
  }

  void trace(Object who, String verb, Object what) {
    if (trace != null) {
      trace.accept("%11.6f %s %s %s".formatted(now / 1e9, who, verb, what));
    }
  }

  void check(boolean holds, Rule rule, Object culprit) {
    if (!holds) {
      throw broken(rule, culprit, null);
    }
  }

  /** The first violation is kept, because the server contains whatever its plugins throw. */
  AssertionError broken(Rule rule, Object culprit, Throwable cause) {
    if (violation == null) {
      violation = new AssertionError(rule + " is broken by " + culprit, cause);
      trace(culprit, "BREAKS", rule);
    }
    return violation;
  }
}
