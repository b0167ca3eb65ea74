package io.github.ulda4j.testkit;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.json.JSONObject;
import org.jspecify.annotations.Nullable;

/** Turns a connection's events, which come from one thread, into whole notifications. */
final class Inbox {
  private static final int NOT_BEGUN = -1;

  private final Queue<Notification> received = new ConcurrentLinkedQueue<>();
  private volatile @Nullable Throwable violation;

  private final List<Entry> updated = new ArrayList<>();
  private final List<Long> deleted = new ArrayList<>();
  private @Nullable Assembly assembly;
  private int count = NOT_BEGUN;

  /** Takes an event's name and its arguments. */
  void accept(Object... event) {
    try {
      Json.require(event.length == 2, "an event with one argument");
      if (event[0].equals("ulda:changed")) {
        changed(Json.object(event[1], "updated", "deleted"));
      } else {
        Json.require(event[0].equals("ulda:changed.part"), "a notification, not " + event[0]);
        frame(Json.as(JSONObject.class, event[1]));
      }
    } catch (AssertionError | RuntimeException e) {
      violation = violation == null ? e : violation;
    }
  }

  /** Returns the notifications that have not been taken, unless the server sent a bad event. */
  Queue<Notification> received() {
    Throwable cause = violation;
    if (cause != null) {
      throw new AssertionError(cause.getMessage(), cause);
    }
    return received;
  }

  private void changed(JSONObject body) {
    Json.require(count == NOT_BEGUN, "no notification among the frames of another");
    received.add(
        new Notification(
            Json.batch(body.get("updated")).stream().map(Json::entry).toList(),
            Json.batch(body.get("deleted")).stream().map(Json::id).toList(),
            false));
  }

  private void frame(JSONObject frame) {
    String kind = frame.optString("kind");
    Json.require(kind.equals("begin") == (count == NOT_BEGUN), "one begin frame, first");
    Json.require(assembly == null || kind.equals("part"), "the rest of a record");
    switch (kind) {
      case "begin" ->
          count = Json.as(Integer.class, Json.object(frame, "kind", "count").get("count"));
      case "append" ->
          Json.batch(Json.object(frame, "kind", "items").get("items")).forEach(this::item);
      case "part" ->
          part(Json.object(frame, "kind", "resourceId", "witness", "total", "offset", "payload"));
      case "end" -> end(frame);
      default -> Json.require(false, "a known kind of frame");
    }
  }

  private void item(Object item) {
    if (Json.as(JSONObject.class, item).has("payload")) {
      updated.add(Json.entry(item));
    } else {
      deleted.add(Json.id(Json.object(item, "id").get("id")));
    }
  }

  private void part(JSONObject frame) {
    Fragment fragment = Json.fragment(frame, "resourceId");
    if (assembly == null) {
      assembly = new Assembly(fragment);
    } else {
      assembly.add(fragment);
    }
    if (assembly.isComplete()) {
      updated.add(assembly.entry());
      assembly = null;
    }
  }

  private void end(JSONObject frame) {
    Json.object(frame, "kind");
    Json.require(updated.size() + deleted.size() == count, "as many entries as begin announced");
    received.add(new Notification(List.copyOf(updated), List.copyOf(deleted), true));
    updated.clear();
    deleted.clear();
    count = NOT_BEGUN;
  }
}
