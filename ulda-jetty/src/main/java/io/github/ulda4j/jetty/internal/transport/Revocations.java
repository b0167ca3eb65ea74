package io.github.ulda4j.jetty.internal.transport;

import java.security.Principal;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The host's calls to disconnect principals. A client whose first request came before such a call
 * may be admitted after it, on a login that has ended. Each call points to the next, so a call is
 * remembered for just as long as some client from before it is waiting.
 */
final class Revocations {
  private volatile Mark latest = new Mark(principal -> false);

  synchronized void add(Predicate<@Nullable Principal> matches) {
    Mark added = new Mark(matches);
    latest.next = added;
    latest = added;
  }

  Mark now() {
    return latest;
  }

  /** A moment between two calls. */
  static final class Mark {
    private final Predicate<@Nullable Principal> matches;
    private volatile @Nullable Mark next;

    private Mark(Predicate<@Nullable Principal> matches) {
      this.matches = matches;
    }

    boolean revokedSince(@Nullable Principal principal) {
      for (Mark later = next; later != null; later = later.next) {
        if (later.matches.test(principal)) {
          return true;
        }
      }
      return false;
    }
  }
}
