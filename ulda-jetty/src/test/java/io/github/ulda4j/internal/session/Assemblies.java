package io.github.ulda4j.internal.session;

import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.concurrency.Environment;
import java.lang.reflect.Proxy;

/** Makes an {@link Assembly} without a session, for a gate that is tested alone. */
public final class Assemblies {
  private static final Environment STOPPED_CLOCK =
      (Environment)
          Proxy.newProxyInstance(
              Environment.class.getClassLoader(),
              new Class<?>[] {Environment.class},
              (proxy, method, arguments) -> 0L);

  private Assemblies() {}

  public static Assembly chargedTo(Budget budget) {
    return new Assembly(STOPPED_CLOCK, budget, () -> {});
  }
}
