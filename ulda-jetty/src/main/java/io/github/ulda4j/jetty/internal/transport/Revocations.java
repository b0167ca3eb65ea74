package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.internal.session.Session;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The host's calls to disconnect principals. A client whose first request came before such a call
 * may be admitted after it, on a login that has ended. Each call points to the next, so a call is
 * remembered for just as long as some client from before it is waiting.
 */
final class Revocations {
  private volatile Mark latest = new Mark(session -> false);

  synchronized void add(Predicate<Session> matches) {
    Mark added = new Mark(matches);
    latest.next = added;
    latest = added;
  }

  Mark now() {
    return latest;
  }

  /** A moment between two calls. */
  static final class Mark {
    private final Predicate<Session> matches;
    private volatile @Nullable Mark next;

    private Mark(Predicate<Session> matches) {
      this.matches = matches;
    }

    boolean revokedSince(Session session) {
      for (Mark later = next; later != null; later = later.next) {
        if (later.matches.test(session)) {
          return true;
        }
      }
      return false;
    }
  }
}
