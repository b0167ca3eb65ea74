package io.github.ulda4j.internal.stages.storage;

import java.util.List;
import java.util.concurrent.Callable;

/** Calls that are never merged, each of which brings its own work. */
record SingleCalls(String name) implements Merger<Callable<Runnable>, Runnable> {
  @Override
  public boolean merges() {
    return false;
  }

  @Override
  public List<Runnable> call(List<Callable<Runnable>> requests) throws Exception {
    return List.of(requests.get(0).call());
  }

  @Override
  public boolean retriesAlone(Throwable failure) {
    return false;
  }
}
