from django.contrib.auth.views import LogoutView
from django.urls import path

from dashboard.accounts import views
from dashboard.accounts.access import public, requires
from dashboard.accounts.models import Role

urlpatterns = [
    path("sign-in", public(views.SignIn.as_view()), name="sign-in"),
    path("sign-in/<str:token>", views.sign_in_by_link, name="sign-in-link"),
    path("sign-out", requires(Role.VIEWER)(LogoutView.as_view(next_page="sign-in")), name="sign-out"),
    path("account/password", requires(Role.VIEWER)(views.ChangePassword.as_view()), name="password"),
]
