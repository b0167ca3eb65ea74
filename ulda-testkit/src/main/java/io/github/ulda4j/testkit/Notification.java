package io.github.ulda4j.testkit;

import java.util.List;

/**
 * What one commit did to the records that a client watches.
 *
 * @param updated the records that changed, in the order received
 * @param deleted the IDs of those that are gone, in the order received
 * @param fragmented whether it came as {@code ulda:changed.part} frames
 */
public record Notification(List<Entry> updated, List<Long> deleted, boolean fragmented) {
  /**
   * Describes an ordinary notification with no deletion.
   *
   * @param updated the records that changed
   * @return the notification
   */
  public static Notification of(Entry... updated) {
    return new Notification(List.of(updated), List.of(), false);
  }
}
