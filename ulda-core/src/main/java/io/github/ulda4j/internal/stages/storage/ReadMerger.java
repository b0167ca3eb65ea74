package io.github.ulda4j.internal.stages.storage;

import java.util.ArrayList;
import java.util.List;

/** A call that changes nothing. The requests' IDs are joined, and the answer is cut up again. */
abstract class ReadMerger<Q, A> implements Merger<Q, A> {
  abstract long[] ids(Q request);

  @Override
  public final boolean merges() {
    return true;
  }

  @Override
  public final boolean retriesAlone(Throwable failure) {
    return StorageCalls.mayBeDueToOneResource(failure);
  }

  final long[] join(List<Q> requests) {
    int count = 0;
    for (Q request : requests) {
      count += ids(request).length;
    }
    long[] joined = new long[count];
    int at = 0;
    for (Q request : requests) {
      long[] ids = ids(request);
      System.arraycopy(ids, 0, joined, at, ids.length);
      at += ids.length;
    }
    return joined;
  }

  /** Makes one request's answer from its range of the joined IDs. */
  interface Cutter<Q, A> {
    A cut(Q request, int from, int to);
  }

  final List<A> cut(List<Q> requests, Cutter<Q, A> cutter) {
    List<A> answers = new ArrayList<>(requests.size());
    int at = 0;
    for (Q request : requests) {
      int from = at;
      at += ids(request).length;
      answers.add(cutter.cut(request, from, at));
    }
    return answers;
  }
}
