/** The server: its builder, its Jetty handler and the Socket.IO binding. */
@SuppressWarnings("requires-automatic")
module io.github.ulda4j.jetty {
  requires transitive io.github.ulda4j;
  requires transitive org.eclipse.jetty.server;
  requires static com.google.errorprone.annotations;
  requires static com.nimbusds.jose.jwt;
  requires static micrometer.commons;
  requires static micrometer.core;
  requires static micrometer.observation;
  requires static org.eclipse.jetty.ee10.servlet;
  requires static org.eclipse.jetty.ee11.servlet;
  requires static org.eclipse.jetty.session;
  requires static spring.session.core;
  requires com.fasterxml.jackson.core;
  requires engine.io.server;
  requires jakarta.servlet;
  requires org.eclipse.jetty.security;
  requires org.eclipse.jetty.websocket.core.server;
  requires org.json;
  requires socket.io.server;

  exports io.github.ulda4j.jetty;
  exports io.github.ulda4j.jetty.settings;
}
