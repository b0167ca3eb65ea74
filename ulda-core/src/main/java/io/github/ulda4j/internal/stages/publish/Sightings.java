package io.github.ulda4j.internal.stages.publish;

import org.jspecify.annotations.Nullable;

/**
 * The resources that other servers or an administrator have changed since some moment.
 *
 * <p>An administrator can list a new resource, and assign or erase it, before its creator has the
 * ID and watches it. So a create holds one of these until then. Each links only to later ones,
 * which leaves those that no create holds to the garbage collector.
 */
public final class Sightings {
  private long[] ids = {};
  private boolean unknown;
  private @Nullable Sightings later;

  /** Adds resources to the newest link, and returns the one that now is. */
  Sightings add(long[] changed) {
    ids = changed;
    later = new Sightings();
    return later;
  }

  /** Like {@link #add}, when a feed was lost and any resource may have been changed. */
  Sightings addUnknown() {
    unknown = true;
    return add(ids);
  }

  /** Whether one of these resources may have been changed since. */
  public boolean includeAny(long[] created) {
    for (Sightings link = this; link != null; link = link.later) {
      if (link.unknown) {
        return true;
      }
      for (long seen : link.ids) {
        for (long id : created) {
          if (id == seen) {
            return true;
          }
        }
      }
    }
    return false;
  }
}
