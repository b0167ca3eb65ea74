package io.github.ulda4j.internal.budget;

import static java.util.Comparator.comparingLong;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Decides who yields when a budget has run out. Packets, unsent output, transfers, headers,
 * connections and sockets are all ranked by this one rule:
 *
 * <ol>
 *   <li>Holdings that have stalled go first.
 *   <li>Next goes a holding of whichever client then holds most.
 * </ol>
 *
 * <p>Small holdings are spared for as long as a client that is over its share has a large one. A
 * flood can turn a whole budget over between two frames of a small packet, whose sender would
 * otherwise seem to be the idlest.
 *
 * @param <T> what holds a part of the budget
 */
public final class Ranking<T> {
  private record Holding<T>(T holder, Object client, long amount, long precedence) {}

  /** A holding, and what its client holds once those that rank before it have gone. */
  private record Ranked<T>(Holding<T> holding, long clientAmount) {
    boolean isItsClientsLast() {
      return clientAmount == holding.amount;
    }
  }

  private final long smallAmount;
  private final List<Holding<T>> stalled = new ArrayList<>();
  private final List<Holding<T>> moving = new ArrayList<>();
  private final Map<Object, Long> movingByClient = new HashMap<>();

  /** Begins a ranking in which no holding counts as small. */
  public Ranking() {
    this(0);
  }

  public Ranking(long smallAmount) {
    this.smallAmount = smallAmount;
  }

  /**
   * Enters a holding, unless its amount is zero.
   *
   * @param precedence the highest goes first among stalled holdings, and among those of one client
   */
  public void add(T holder, Object client, long amount, boolean isStalled, long precedence) {
    Holding<T> holding = new Holding<>(holder, client, amount, precedence);
    if (isStalled && isLarge(holding)) {
      stalled.add(holding);
    } else if (amount > 0) {
      moving.add(holding);
      movingByClient.merge(client, amount, Long::sum);
    }
  }

  /** Returns every holder, in the order in which they yield to get below that limit. */
  public List<T> inOrder(long limit) {
    long share = shareOf(limit);
    Stream<Holding<T>> others =
        largestClientFirst()
            .sorted(
                Comparator.comparing(next -> !isLarge(next.holding) || next.clientAmount <= share))
            .map(Ranked::holding);
    return Stream.concat(stalledInOrder(), others).map(Holding::holder).toList();
  }

  /**
   * Returns the holders that yield to a client which asks for more, or none if that would not free
   * enough. Apart from stalled holdings, only a client that holds over twice what the asker would
   * has to yield. It keeps its last holding unless the asker would hold at most {@code modest},
   * since two clients with one large holding each would keep undoing each other's work.
   */
  public List<T> toFree(long missing, Object asker, long asked, long modest) {
    long wanted = asked + movingByClient.getOrDefault(asker, 0L);
    Stream<Holding<T>> others =
        largestClientFirst()
            .filter(next -> next.clientAmount / 2 > wanted)
            .filter(next -> wanted <= modest || !next.isItsClientsLast())
            .map(Ranked::holding);
    List<T> holders = new ArrayList<>();
    long freed = 0;
    for (Holding<T> holding : Stream.concat(stalledInOrder(), others).toList()) {
      holders.add(holding.holder);
      freed += holding.amount;
      if (freed >= missing) {
        return holders;
      }
    }
    return List.of();
  }

  /**
   * Tells for each client how much it need not wait for, because that would yield to it: whatever
   * has stalled, and what other clients hold that are over the given share.
   */
  public ToLongFunction<Object> yieldingTo(long share) {
    Map<Object, Long> greedy = new HashMap<>(movingByClient);
    greedy.values().removeIf(amount -> amount <= share);
    long greedyAmount = greedy.values().stream().mapToLong(Long::longValue).sum();
    long stalledAmount = stalled.stream().mapToLong(Holding::amount).sum();
    return client -> stalledAmount + (greedy.containsKey(client) ? 0 : greedyAmount);
  }

  private Stream<Holding<T>> stalledInOrder() {
    return stalled.stream().sorted(comparingLong(holding -> -holding.precedence));
  }

  private Stream<Ranked<T>> largestClientFirst() {
    // Summing from the holding that goes last gives what each client holds at each step.
    moving.sort(Comparator.comparing(this::isLarge).thenComparingLong(Holding::precedence));
    Map<Object, Long> sums = new HashMap<>();
    List<Ranked<T>> ranked = new ArrayList<>();
    for (Holding<T> holding : moving) {
      ranked.add(new Ranked<>(holding, sums.merge(holding.client, holding.amount, Long::sum)));
    }
    // Of two clients that hold the same, the one with the higher precedence goes first.
    Collections.reverse(ranked);
    return ranked.stream().sorted(comparingLong(next -> -next.clientAmount));
  }

  /** Divides the limit equally, and what a client leaves of its part among those who hold more. */
  private long shareOf(long limit) {
    long[] amounts = movingByClient.values().stream().mapToLong(Long::longValue).sorted().toArray();
    long left = limit;
    for (int i = 0; i < amounts.length; i++) {
      long share = left / (amounts.length - i);
      if (amounts[i] > share) {
        return share;
      }
      left -= amounts[i];
    }
    return limit;
  }

  private boolean isLarge(Holding<T> holding) {
    return holding.amount > smallAmount;
  }
}
