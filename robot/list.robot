*** Settings ***
Documentation       A list that is kept beside the sessions falls behind them between processes.
Library             sessionspec.Keywords


*** Test Cases ***
Sessions of three lives are all listed in the fourth
    [Tags]    LIST-1    since.1.1
    A session "monday" with 1 turn
    The implementation restarts
    A session "tuesday" with 1 turn
    The implementation is killed
    A session "wednesday" with 1 turn
    "monday" takes a turn
    The implementation restarts
    Every session is listed once
