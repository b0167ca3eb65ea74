package io.github.ulda4j.embedding;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import org.eclipse.jetty.security.Constraint;
import org.eclipse.jetty.security.SecurityHandler;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.server.handler.ContextHandlerCollection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * In front of contexts that come and go, only the context of the server's path lets a client in.
 */
abstract class ManyContextsContract extends EndingLoginsContract {
  private static void deploy(Handler.Sequence running, ContextHandler context) throws Exception {
    running.addHandler(context);
    running.manage(context);
    context.start();
  }

  private void mountInFrontOf(Handler application) {
    ulda = builder.build();
    ulda.handler().setHandler(application);
    host.start(ulda.handler());
  }

  @Test
  void aContextGuardsOnlyItsOwnPathsAndDoesSoFromItsDeployment() throws Exception {
    ContextHandler other = withBasicLogin("/*");
    other.setContextPath("/other");
    start(Place.AROUND_CONTEXTS, other);
    assertWritesAs("", host.client(""));

    ContextHandler root = withBasicLogin("/*");
    ContextHandlerCollection contexts = host.jetty.getDescendant(ContextHandlerCollection.class);
    deploy(contexts, root);

    assertRefused(host.client(""));
    assertWritesAs("ann", host.client("").header("Authorization", ANN));
    root.stop();
    assertRefused(host.client(""));
  }

  @Test
  void aHostThatStartsWithNoContextServesNobodyUntilThatOfThePathRuns() throws Exception {
    ContextHandlerCollection contexts = new ContextHandlerCollection();
    mountInFrontOf(contexts);
    assertRefused(host.client(""));

    deploy(contexts, application("/other"));
    assertRefused(host.client(""));

    ContextHandler root = withBasicLogin("/*");
    contexts.addHandler(root);
    contexts.manage(root);
    assertRefused(host.client(""));

    root.start();
    assertRefused(host.client(""));
    assertWritesAs("ann", host.client("").header("Authorization", ANN));
  }

  @Test
  void theAwaitedContextNeedHaveNoLogin() throws Exception {
    ContextHandlerCollection contexts = new ContextHandlerCollection();
    mountInFrontOf(contexts);

    deploy(contexts, new ContextHandler("/"));

    assertWritesAs("", host.client(""));
  }

  @Test
  void aContextThatIsAddedBeforeItIsGivenItsLoginClosesThePathUntilItRuns() throws Exception {
    ContextHandlerCollection contexts = new ContextHandlerCollection(application("/other"));
    mountInFrontOf(contexts);
    ContextHandler root = new ContextHandler("/");
    contexts.addHandler(root);
    contexts.manage(root);
    assertRefused(host.client(""));

    SecurityHandler.PathMapped security = new SecurityHandler.PathMapped();
    security.put("/*", Constraint.from("user"));
    Host.useBasicLogin(security);
    root.setHandler(security);
    root.start();

    assertRefused(host.client(""));
    assertWritesAs("ann", host.client("").header("Authorization", ANN));
  }

  @Test
  void aContextThatIsStillStartingLetsNobodyIn() throws Exception {
    ContextHandlerCollection contexts = new ContextHandlerCollection(application("/other"));
    mountInFrontOf(contexts);
    ContextHandler root = application("/");
    atStart(root, servlets -> assertRefused(host.client("")));

    deploy(contexts, root);

    assertWritesAs("", host.client(""));
  }

  @Test
  void aContextThatNobodyExpectedDropsThoseWhoCameBeforeIt() throws Exception {
    ContextHandlerCollection contexts = new ContextHandlerCollection(application("/"));
    builder.path("/app/socket.io/");
    mountInFrontOf(contexts);
    UldaClient early = host.connect(host.client("/app"));
    ContextHandler app = withBasicLogin("/*");
    app.setContextPath("/app");

    deploy(contexts, app);

    early.awaitDisconnect();
    UldaClient ann = host.connect(host.client("/app").header("Authorization", ANN));
    deploy(contexts, application("/other"));
    ann.hello();
  }

  @Test
  void aHandshakeThatIsUnderWayWhenItsContextComesIsDroppedToo() {
    ContextHandler root = application("/");
    ContextHandler app = withBasicLogin("/*");
    app.setContextPath("/app");
    ContextHandlerCollection contexts = new ContextHandlerCollection(root);
    filter(
        root,
        "/*",
        (request, response, chain) -> {
          contexts.addHandler(app);
          chain.doFilter(request, response);
        });
    builder.path("/app/socket.io/");
    mountInFrontOf(contexts);

    assertRefused(host.client("/app"));
  }

  @Test
  void aContextThatIsSwappedIntoAWrapperGuardsThePathFromThen() throws Exception {
    Handler.Wrapper slot = new Handler.Wrapper(true, application("/other"));
    mountInFrontOf(slot);
    UldaClient early = host.connect(host.client(""));
    ContextHandler root = withBasicLogin("/*");

    slot.setHandler(root);
    slot.manage(root);
    root.start();

    early.awaitDisconnect();
    assertRefused(host.client(""));
    assertWritesAs("ann", host.client("").header("Authorization", ANN));
  }

  @Test
  void thePathStaysClosedWhileItsContextIsBeingRedeployed() throws Exception {
    ContextHandler first = withBasicLogin("/*");
    start(Place.AROUND_CONTEXTS, first);
    ContextHandlerCollection contexts = host.jetty.getDescendant(ContextHandlerCollection.class);

    contexts.removeHandler(first);
    assertRefused(host.client(""));

    deploy(contexts, withBasicLogin("/*"));
    assertWritesAs("ann", host.client("").header("Authorization", ANN));
  }

  enum Absence {
    STOPPED,
    REMOVED,
    ON_ANOTHER_VIRTUAL_HOST
  }

  @ParameterizedTest
  @EnumSource
  void anOpenRootContextDoesNotStandInForTheContextOfThePath(Absence absence) throws Exception {
    ContextHandler app = withBasicLogin("/*");
    app.setContextPath("/app");
    ContextHandlerCollection contexts = new ContextHandlerCollection(application("/"), app);
    builder.path("/app/socket.io/");
    mountInFrontOf(contexts);
    assertWritesAs("ann", host.client("/app").header("Authorization", ANN));

    switch (absence) {
      case STOPPED -> app.stop();
      case REMOVED -> contexts.removeHandler(app);
      case ON_ANOTHER_VIRTUAL_HOST -> {
        app.stop();
        app.setVirtualHosts(List.of("app.test"));
        app.start();
      }
    }

    assertRefused(host.client("/app"));
  }

  @Test
  void aMountInFrontOfTwoVirtualHostsFailsTheStartSinceAClientCouldChooseItsLogin() {
    ContextHandler app = withBasicLogin("/*");
    app.setVirtualHosts(List.of("app.test"));
    ulda = builder.build();
    ulda.handler().setHandler(new ContextHandlerCollection(app, application("/")));

    assertThatThrownBy(() -> host.start(ulda.handler()))
        .rootCause()
        .hasMessageContaining("context.insertHandler(ulda.handler())");
  }

  @Test
  void aSecondVirtualHostThatIsDeployedLaterOpensNoWayAroundTheLogin() throws Exception {
    ContextHandler app = withBasicLogin("/*");
    app.setVirtualHosts(List.of("app.test"));
    start(Place.AROUND_CONTEXTS, app);

    deploy(host.jetty.getDescendant(ContextHandlerCollection.class), application("/"));

    assertRefused(host.client(""));
  }

  @Test
  void aContextThatIsDeployedBesideTheMountAdmitsItsUsers() throws Exception {
    ulda = builder.build();
    Handler.Sequence handlers = new Handler.Sequence(true, List.of(ulda.handler()));
    host.start(handlers);

    deploy(handlers, withBasicLogin("/*"));

    assertRefused(host.client(""));
    assertWritesAs("ann", host.client("").header("Authorization", ANN));
  }
}
