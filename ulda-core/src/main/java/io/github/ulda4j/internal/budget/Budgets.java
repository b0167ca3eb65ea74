package io.github.ulda4j.internal.budget;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Limit;
import io.github.ulda4j.Usage;
import io.github.ulda4j.internal.settings.Settings;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The shared budgets of one server. */
public final class Budgets {
  private static final List<Limit> SHARED =
      List.of(
          Limit.CONNECTIONS,
          Limit.HEADER_BYTES,
          Limit.ASSEMBLY_BYTES,
          Limit.INGRESS_BYTES,
          Limit.PENDING_COMMANDS,
          Limit.QUEUE_SLOTS,
          Limit.READ_BYTES,
          Limit.PINNED_BYTES,
          Limit.STAGING_BYTES,
          Limit.SPOOL_BYTES,
          Limit.OUTBOUND_BYTES,
          Limit.SUBSCRIPTIONS,
          Limit.FEED_BYTES,
          Limit.AUDIT_ENTRIES);

  private final Map<Limit, Budget> budgets = new EnumMap<>(Limit.class);

  public Budgets(Settings settings) {
    SHARED.forEach(limit -> budgets.put(limit, new Budget(limit, settings.limit(limit))));
  }

  public Budget get(Limit limit) {
    return requireNonNull(budgets.get(limit));
  }

  /** Returns how much of a budget every connection of a full server could hold at once. */
  public long perConnection(Limit limit) {
    return get(limit).limit() / get(Limit.CONNECTIONS).limit();
  }

  public Map<Limit, Usage> usage() {
    Map<Limit, Usage> usage = new EnumMap<>(Limit.class);
    budgets.forEach((limit, budget) -> usage.put(limit, budget.usage()));
    return Collections.unmodifiableMap(usage);
  }
}
