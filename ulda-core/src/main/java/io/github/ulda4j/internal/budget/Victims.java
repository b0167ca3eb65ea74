package io.github.ulda4j.internal.budget;

import static java.util.Comparator.comparingLong;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** The order in which holders give up their room. */
public final class Victims {
  /** A holder, and what its party still holds when only it and smaller ones are left. */
  private record Ranked<T>(T holder, long partyBytes) {}

  private Victims() {}

  /** Each is the largest holder of the party that holds most once the earlier ones have gone. */
  public static <T> List<T> inOrder(
      Collection<T> holders, Function<T, Object> partyOf, ToLongFunction<T> bytesOf) {
    Map<Object, Long> byParty = new HashMap<>();
    List<Ranked<T>> ranked = new ArrayList<>();
    for (T holder : holders.stream().sorted(comparingLong(bytesOf)).toList()) {
      long bytes = bytesOf.applyAsLong(holder);
      if (bytes > 0) {
        ranked.add(new Ranked<>(holder, byParty.merge(partyOf.apply(holder), bytes, Long::sum)));
      }
    }
    ranked.sort(comparingLong(next -> -next.partyBytes));
    return ranked.stream().map(Ranked::holder).toList();
  }
}
