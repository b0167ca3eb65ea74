package io.github.ulda4j.internal.stages.storage;

import io.github.ulda4j.storage.StorageException;
import java.util.List;
import java.util.Set;

/** One kind of storage call, made once for the requests of several commands. */
interface Merger<Q, A> {
  /** The name under which the call is counted. */
  String name();

  /** Whether several requests may share a call. */
  boolean merges();

  /** Calls the adapter, checks its answer, and returns each request's part of it. */
  List<A> call(List<Q> requests) throws Exception;

  /** Whether, after a shared call failed like this, each request should be tried on its own. */
  boolean retriesAlone(Throwable failure);

  /** Whether the request writes for one of these owners. */
  default boolean writesFor(Q request, Set<String> owners) {
    return false;
  }

  /** Fails a call whose answer breaks the adapter's contract. */
  static void check(boolean condition, String fault) {
    if (!condition) {
      throw StorageException.unknown("the StorageAdapter returned " + fault);
    }
  }
}
