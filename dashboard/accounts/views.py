from typing import Any

from django.contrib import auth
from django.contrib.auth import forms, views
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_GET

from dashboard.accounts import access, links
from dashboard.accounts.models import User


class SignIn(views.LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(link_expired="link_expired" in self.request.GET, **kwargs)


class ChangePassword(views.PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = "/"

    def get_form_class(self) -> type[Any]:
        """Someone who has only ever used a link has no old password to give."""
        user = self.request.user
        has_password = isinstance(user, User) and user.has_usable_password()
        return forms.PasswordChangeForm if has_password else forms.SetPasswordForm


@access.public
@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    if user := links.redeem(token):
        auth.login(request, user)
    elif access.principal_of(request) is None:
        return redirect(f"{reverse('sign-in')}?link_expired")
    return redirect("/")
