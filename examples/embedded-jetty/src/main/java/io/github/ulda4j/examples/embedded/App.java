package io.github.ulda4j.examples.embedded;

import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.InMemoryStorage;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Map;
import java.util.UUID;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.SessionHandler;
import org.eclipse.jetty.http.HttpCookie;
import org.eclipse.jetty.server.Server;

/** Puts the application together. */
public final class App {
  private App() {}

  /** Serves one account on the port that the argument names, or on 8080. */
  public static void main(String[] args) throws Exception {
    int port = args.length > 0 ? Integer.parseInt(args[0]) : 8080;
    String password = UUID.randomUUID().toString();
    Server jetty = create(port, Map.of("demo", password), 1 << 20);
    jetty.setStopAtShutdown(true);
    jetty.start();
    System.out.printf(
        "Open %s to see how to log in. The password of demo is %s%n", homePage(jetty), password);
    jetty.join();
  }

  /** Without the last slash Jetty answers with a redirect, of which curl shows nothing. */
  static URI homePage(Server jetty) {
    return URI.create(jetty.getURI() + "/");
  }

  static Server create(int port, Map<String, String> passwords, long bytesPerUser) {
    UldaServer ulda =
        UldaServer.builder()
            .storage(new InMemoryStorage())
            .connectionPolicy(
                handshake ->
                    handshake.session().get(Login.ATTRIBUTE) instanceof Login login
                        ? Admission.accept(login)
                        : Admission.refuse("Log in first"))
            .ownership(Ownership.byPrincipalName().withQuota(Quota.ofBytes(bytesPerUser)))
            .proofVerifier(new SignedWrites())
            .build();

    ServletContextHandler context =
        new ServletContextHandler("/app", ServletContextHandler.SESSIONS);
    context.addServlet(new HomeServlet(), "");
    context.addServlet(new AccountServlet(passwords, ulda), "/account/*");
    SessionHandler sessions = context.getSessionHandler();
    sessions.setHttpOnly(true);
    sessions.setSameSite(HttpCookie.SameSite.STRICT);
    context.insertHandler(ulda.handler());

    Server jetty = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    jetty.setHandler(context);
    return jetty;
  }
}
