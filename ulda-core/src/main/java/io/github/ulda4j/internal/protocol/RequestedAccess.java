package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link Access}. */
public record RequestedAccess(@Nullable Principal principal, List<Access.Entry> entries)
    implements Access {
  public record Item(Action action, long id, long size) implements Access.Entry {
    @Override
    public String toString() {
      return "Entry[" + action + ", " + size + " bytes]";
    }
  }
}
