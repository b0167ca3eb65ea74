package io.github.ulda4j.internal.session;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Ranking;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.settings.Settings;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Groups the sessions of a server by their {@link Client}. */
final class Clients {
  /** A client with no more connections than this is within its share, however full the server. */
  static final int FEW_CONNECTIONS = 16;

  private final PipelineLock lock;

  private final long maxConnections;
  private final long nanosPerCommand;

  /** Clients by their principal's name, or by {@link Client#keyOf} their address. */
  private final Map<Object, Client> known = new HashMap<>();

  private final Set<Client> withManyConnections = new LinkedHashSet<>();

  /** Known clients without a session, which cannot be forgotten until they are settled. */
  private final Set<Client> departed = new LinkedHashSet<>();

  Clients(PipelineLock lock, Settings settings) {
    this.lock = lock;

    this.maxConnections = settings.limit(Limit.PRINCIPAL_CONNECTIONS);
    this.nanosPerCommand = SECONDS.toNanos(1) / settings.limit(Limit.PRINCIPAL_COMMAND_RATE);
  }

  /** The result is remembered only once a session {@linkplain #join joins} it. */
  Client at(@Nullable InetAddress address) {
    if (address == null) {
      return find(null, 0);
    }
    return find(Client.keyOf(address), 0);
  }

  Client named(String principal) {
    return find(principal, nanosPerCommand);
  }

  private Client find(@Nullable Object key, long pace) {
    Client client = known.get(key);
    return client == null ? new Client(key, pace, lock.now()) : client;
  }

  void join(Client client, Session session) {
    if (client.key != null) {
      known.put(client.key, client);
    }
    departed.remove(client);
    client.sessions.add(session);
    if (client.connections() > FEW_CONNECTIONS) {
      withManyConnections.add(client);
    }
  }

  /** Runs the step, without the lock, once the session is within its principal's connections. */
  void whenWithinLimit(Session session, Runnable step) {
    Client client = session.client();
    if (client.key instanceof String && isOverLimit(client)) {
      session.diagnostics().slowed("a connection", Limit.PRINCIPAL_CONNECTIONS);
      client.waiting.put(session, step);
    } else {
      lock.afterUnlock(step);
    }
  }

  private boolean isOverLimit(Client client) {
    return client.connections() - client.waiting.size() > maxConnections;
  }

  void leave(Client client, Session session) {
    client.sessions.removeLastOccurrence(session);
    client.waiting.remove(session);
    if (!client.waiting.isEmpty()
        && client.connections() - client.waiting.size() < maxConnections) {
      Iterator<Runnable> oldestFirst = client.waiting.values().iterator();
      lock.afterUnlock(oldestFirst.next());
      oldestFirst.remove();
    }
    if (client.connections() <= FEW_CONNECTIONS) {
      withManyConnections.remove(client);
    }
    if (client.connections() == 0 && client.key != null) {
      forgetOnceSettled(client);
      // Each departure also looks at two earlier ones, so that those cannot pile up.
      for (int i = 0; i < 2 && !departed.isEmpty(); i++) {
        forgetOnceSettled(departed.iterator().next());
      }
    }
  }

  private void forgetOnceSettled(Client client) {
    departed.remove(client);
    if (client.isSettled(lock.now())) {
      known.remove(client.key);
    } else {
      departed.add(client);
    }
  }

  /** Returns the newest session of the client with the most, if that evens things out. */
  Optional<Session> toDisplaceFor(Client newcomer) {
    Ranking<Session> ranking = new Ranking<>();
    for (Client client : withManyConnections) {
      if (client.connections() > newcomer.connections() + 1) {
        ranking.add(client.sessions.getLast(), client, client.connections(), false, 0);
      }
    }
    return ranking.inOrder(0).stream().findFirst();
  }
}
