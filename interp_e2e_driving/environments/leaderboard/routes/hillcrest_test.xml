<routes>
  <route id="0" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="30" precipitation="30" precipitation_deposits="50" wetness="30" wind_intensity="10" sun_azimuth_angle="193" sun_altitude_angle="0" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="111.1" y="157.5" z="0" />
      <position x="81.2" y="196.9" z="0" />
      <position x="33.1" y="208.3" z="0" />
      <position x="21.1" y="209" z="0" />
      <position x="-1.8" y="210.4" z="0" />
      <position x="-51.8" y="211.8" z="0" />
      <position x="-99.3" y="198.4" z="0" />
      <position x="-138.7" y="167.7" z="0" />
      <position x="-156.3" y="152.9" z="0" />
      <position x="-194" y="120" z="0" />
      <position x="-219.9" y="78.1" z="0" />
      <position x="-224.3" y="28.4" z="0" />
      <position x="-224.4" y="24.4" z="0" />
      <position x="-225" y="-5.6" z="0" />
      <position x="-224.8" y="-55.6" z="0" />
      <position x="-208.5" y="-101.6" z="0" />
      <position x="-164" y="-123" z="0" />
      <position x="-120" y="-146" z="0" />
      <position x="-91.6" y="-186.6" z="0" />
      <position x="-47.6" y="-206.8" z="0" />
      <position x="-29.7" y="-208.7" z="0" />
      <position x="-19" y="-199" z="0" />
      <position x="1" y="-154.7" z="0" />
      <position x="-10.8" y="-122.3" z="0" />
      <position x="-22.1" y="-110.5" z="0" />
      <position x="-64.9" y="-90.7" z="0" />
      <position x="-79.1" y="-67.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="36.1" y="208.1" z="0" yaw="175.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-167.1" y="143.9" z="0" yaw="-140.2" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_3" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-224.1" y="39.4" z="0" yaw="-92.5" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-197.6" y="-110.3" z="0" yaw="-32.2" />
      </scenario>
      <scenario name="ParkedObstacle_5" type="ParkedObstacle">
        <trigger_point x="-103.8" y="-164.9" z="0" yaw="-58.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-18.8" y="-198.1" z="0" yaw="78.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="1" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="72" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="194" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="116.1" y="-141.8" z="0" />
      <position x="128.9" y="-162.1" z="0" />
      <position x="142" y="-164.1" z="0" />
      <position x="181" y="-133" z="0" />
      <position x="212.6" y="-94.3" z="0" />
      <position x="228.2" y="-47.5" z="0" />
      <position x="229.1" y="-33.5" z="0" />
      <position x="230.5" y="-3.5" z="0" />
      <position x="231" y="46.4" z="0" />
      <position x="210.2" y="90.2" z="0" />
      <position x="165.7" y="112.3" z="0" />
      <position x="124.7" y="140.5" z="0" />
      <position x="96.7" y="181.7" z="0" />
      <position x="54.8" y="206.1" z="0" />
      <position x="20.9" y="209" z="0" />
      <position x="11" y="199.3" z="0" />
      <position x="8.8" y="149.3" z="0" />
      <position x="7.3" y="116.4" z="0" />
      <position x="16.8" y="106.1" z="0" />
      <position x="65.5" y="96.8" z="0" />
      <position x="105.5" y="67.6" z="0" />
      <position x="117.9" y="20.3" z="0" />
      <position x="117.4" y="4.3" z="0" />
      <position x="127.3" y="-5.8" z="0" />
      <position x="163.2" y="-8.8" z="0" />
      <position x="182.5" y="-13.9" z="0" />
      <position x="220.4" y="-17" z="0" />
      <position x="236" y="-34.9" z="0" />
      <position x="226.4" y="-83.7" z="0" />
      <position x="209" y="-111.6" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="159.2" y="-152.1" z="0" yaw="36.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="230.7" y="0.5" z="0" yaw="87.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="180.4" y="106.1" z="0" yaw="159.9" />
      </scenario>
      <scenario name="ParkedObstacle_4" type="ParkedObstacle">
        <trigger_point x="109.4" y="160.2" z="0" yaw="120.6" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_5" type="SignalizedJunctionRightTurn">
        <trigger_point x="35.9" y="208.1" z="0" yaw="175.1" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="7.9" y="131.4" z="0" yaw="-92.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="104.3" y="69.2" z="0" yaw="-51.1" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_8" type="SignalizedJunctionLeftTurn">
        <trigger_point x="205.4" y="-15.8" z="0" yaw="-4.8" />
      </scenario>
    </scenarios>
  </route>
  <route id="2" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="52" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="22" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-113.8" y="-151.8" z="0" />
      <position x="-85.8" y="-192.9" z="0" />
      <position x="-39.1" y="-207.8" z="0" />
      <position x="-30.2" y="-208.7" z="0" />
      <position x="-18.9" y="-198.6" z="0" />
      <position x="0.9" y="-154.3" z="0" />
      <position x="-10.9" y="-121.9" z="0" />
      <position x="-22.6" y="-110.5" z="0" />
      <position x="-65.1" y="-90.2" z="0" />
      <position x="-99.5" y="-58.2" z="0" />
      <position x="-122.5" y="-18.5" z="0" />
      <position x="-122.3" y="-9.5" z="0" />
      <position x="-108.3" y="6.3" z="0" />
      <position x="-58.4" y="4.2" z="0" />
      <position x="-30.4" y="3" z="0" />
      <position x="-18.8" y="11.5" z="0" />
      <position x="-9.2" y="20" z="0" />
      <position x="-0.3" y="31.2" z="0" />
      <position x="2.1" y="81.1" z="0" />
      <position x="2.7" y="94.1" z="0" />
      <position x="3.8" y="117.1" z="0" />
      <position x="6.1" y="167" z="0" />
      <position x="7.6" y="200" z="0" />
      <position x="-1.8" y="210.4" z="0" />
      <position x="-51.8" y="211.8" z="0" />
      <position x="-99.3" y="198.4" z="0" />
      <position x="-138.7" y="167.7" z="0" />
      <position x="-138.6" y="153.6" z="0" />
      <position x="-107.4" y="114.5" z="0" />
      <position x="-87.4" y="89.6" z="0" />
      <position x="-73.4" y="89.3" z="0" />
      <position x="-43.3" y="106.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-45.1" y="-207.1" z="0" yaw="-7" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="-28.5" y="-109.9" z="0" yaw="173.1" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_3" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-122.4" y="-24.5" z="0" yaw="92" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-19.9" y="9.8" z="0" yaw="53.8" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_5" type="SignalizedJunctionRightTurn">
        <trigger_point x="6.9" y="185" z="0" yaw="87.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-127.2" y="177.4" z="0" yaw="-139.8" />
      </scenario>
    </scenarios>
  </route>
  <route id="3" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="81" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="283" sun_altitude_angle="5" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-216" y="-103.7" z="0" />
      <position x="-231.7" y="-57.2" z="0" />
      <position x="-232" y="-7.2" z="0" />
      <position x="-232" y="-5.2" z="0" />
      <position x="-214.1" y="11" z="0" />
      <position x="-164.2" y="8.8" z="0" />
      <position x="-131.2" y="7.2" z="0" />
      <position x="-118.8" y="-10.8" z="0" />
      <position x="-101.5" y="-53.7" z="0" />
      <position x="-63.7" y="-82.9" z="0" />
      <position x="-24.7" y="-106.8" z="0" />
      <position x="-20.7" y="-107.2" z="0" />
      <position x="-7.2" y="-123.1" z="0" />
      <position x="1.1" y="-169.6" z="0" />
      <position x="-15.6" y="-199.8" z="0" />
      <position x="-31.4" y="-215.6" z="0" />
      <position x="-80.1" y="-205.5" z="0" />
      <position x="-110.6" y="-167.1" z="0" />
      <position x="-149" y="-136.3" z="0" />
      <position x="-196" y="-119.3" z="0" />
      <position x="-227.4" y="-82.4" z="0" />
      <position x="-232.3" y="-32.8" z="0" />
      <position x="-232" y="-4.8" z="0" />
      <position x="-231.4" y="25.2" z="0" />
      <position x="-227.8" y="75" z="0" />
      <position x="-205" y="118.7" z="0" />
      <position x="-193.7" y="130" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-232.3" y="-20.2" z="0" yaw="89" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_2" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-146.2" y="7.9" z="0" yaw="-2.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="-35.6" y="-105.4" z="0" yaw="-9.1" />
      </scenario>
      <scenario name="HardBreakRoute_4" type="HardBreakRoute">
        <trigger_point x="-34.4" y="-215.3" z="0" yaw="174.3" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="-145.4" y="-138" z="0" yaw="154.1" />
      </scenario>
      <scenario name="ParkedObstacle_6" type="ParkedObstacle">
        <trigger_point x="-231.4" y="26.2" z="0" yaw="88.7" />
      </scenario>
    </scenarios>
  </route>
  <route id="4" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="83" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="101" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-149.8" y="1.1" z="0" />
      <position x="-199.7" y="3.4" z="0" />
      <position x="-215.7" y="4.1" z="0" />
      <position x="-225" y="-6.2" z="0" />
      <position x="-224.7" y="-56.2" z="0" />
      <position x="-208" y="-102.1" z="0" />
      <position x="-163.4" y="-123.2" z="0" />
      <position x="-119.5" y="-146.4" z="0" />
      <position x="-91.2" y="-187.1" z="0" />
      <position x="-46.9" y="-206.9" z="0" />
      <position x="-30" y="-208.7" z="0" />
      <position x="-18.8" y="-198.4" z="0" />
      <position x="0.8" y="-154.1" z="0" />
      <position x="-10.9" y="-121.7" z="0" />
      <position x="-21.7" y="-110.6" z="0" />
      <position x="-64.8" y="-91" z="0" />
      <position x="-98.7" y="-58.5" z="0" />
      <position x="-122.5" y="-19.3" z="0" />
      <position x="-122.3" y="-9.3" z="0" />
      <position x="-121" y="20.7" z="0" />
      <position x="-101.4" y="64.9" z="0" />
      <position x="-91.1" y="74.3" z="0" />
      <position x="-91" y="88.5" z="0" />
      <position x="-122.3" y="127.5" z="0" />
      <position x="-142.3" y="152.5" z="0" />
      <position x="-156.1" y="153" z="0" />
      <position x="-193.8" y="120.2" z="0" />
      <position x="-219.8" y="78.3" z="0" />
      <position x="-222.1" y="66.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="-225.2" y="-18.2" z="0" yaw="-91" />
      </scenario>
      <scenario name="HighwayCutIn_2" type="HighwayCutIn">
        <trigger_point x="-144.8" y="-130.5" z="0" yaw="-25.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-15.7" y="-187.9" z="0" yaw="67.9" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-56.2" y="-101.9" z="0" yaw="143" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_5" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-122.4" y="-24.3" z="0" yaw="92" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-132.9" y="140.8" z="0" yaw="128.7" />
      </scenario>
      <scenario name="HighwayCutIn_7" type="HighwayCutIn">
        <trigger_point x="-200" y="113.7" z="0" yaw="-132" />
      </scenario>
    </scenarios>
  </route>
  <route id="5" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="330" sun_altitude_angle="-80" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-225.4" y="-31.3" z="0" />
      <position x="-220.6" y="-80.9" z="0" />
      <position x="-187.1" y="-115.7" z="0" />
      <position x="-140.2" y="-132.7" z="0" />
      <position x="-103.4" y="-165.5" z="0" />
      <position x="-71.2" y="-201.8" z="0" />
      <position x="-29.9" y="-208.7" z="0" />
      <position x="-7" y="-210.5" z="0" />
      <position x="43" y="-211.8" z="0" />
      <position x="90.5" y="-198.2" z="0" />
      <position x="123.1" y="-176.8" z="0" />
      <position x="142.2" y="-163.9" z="0" />
      <position x="181.2" y="-132.9" z="0" />
      <position x="212.7" y="-94.1" z="0" />
      <position x="228.2" y="-47.2" z="0" />
      <position x="229" y="-34.2" z="0" />
      <position x="230.5" y="-4.3" z="0" />
      <position x="231.1" y="45.7" z="0" />
      <position x="210.8" y="89.7" z="0" />
      <position x="166.4" y="112" z="0" />
      <position x="125.3" y="140" z="0" />
      <position x="97.2" y="181.1" z="0" />
      <position x="55.5" y="206" z="0" />
      <position x="27.7" y="208.6" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HighwayCutIn_1" type="HighwayCutIn">
        <trigger_point x="-201.1" y="-107.9" z="0" yaw="-37.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-2" y="-210.7" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="151.3" y="-157.8" z="0" yaw="34.3" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_4" type="OppositeVehicleRunningRedLight">
        <trigger_point x="228" y="-49.2" z="0" yaw="83.8" />
      </scenario>
      <scenario name="ParkedObstacle_5" type="ParkedObstacle">
        <trigger_point x="197.6" y="98.7" z="0" yaw="152.5" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="103.1" y="171.9" z="0" yaw="119.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="6" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="69" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="142" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="145.7" y="123.5" z="0" />
      <position x="110.5" y="158.4" z="0" />
      <position x="80.3" y="197.5" z="0" />
      <position x="32.1" y="208.4" z="0" />
      <position x="21.1" y="209" z="0" />
      <position x="-1.9" y="210.4" z="0" />
      <position x="-51.8" y="211.8" z="0" />
      <position x="-99.4" y="198.3" z="0" />
      <position x="-138.7" y="167.6" z="0" />
      <position x="-139.2" y="154.3" z="0" />
      <position x="-108" y="115.2" z="0" />
      <position x="-87.4" y="89.4" z="0" />
      <position x="-89.5" y="71" z="0" />
      <position x="-116.6" y="30.6" z="0" />
      <position x="-117.5" y="19.6" z="0" />
      <position x="-107.9" y="6.3" z="0" />
      <position x="-58" y="4.2" z="0" />
      <position x="-30" y="3" z="0" />
      <position x="-18.5" y="11.8" z="0" />
      <position x="-8.8" y="20.2" z="0" />
      <position x="-0.2" y="31.6" z="0" />
      <position x="2.1" y="81.5" z="0" />
      <position x="2.8" y="94.5" z="0" />
      <position x="17.1" y="106.1" z="0" />
      <position x="65.8" y="96.7" z="0" />
      <position x="105.7" y="67.3" z="0" />
      <position x="117.9" y="19.9" z="0" />
      <position x="117.3" y="4" z="0" />
      <position x="102.6" y="-10.7" z="0" />
      <position x="52.8" y="-6.4" z="0" />
      <position x="32.9" y="-4.6" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="95" y="184" z="0" yaw="129.1" />
      </scenario>
      <scenario name="ParkedObstacle_2" type="ParkedObstacle">
        <trigger_point x="-56.8" y="211.5" z="0" yaw="-175.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-136.1" y="150.4" z="0" yaw="-51.3" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_4" type="SignalizedJunctionRightTurn">
        <trigger_point x="-115.9" y="34.5" z="0" yaw="-102.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-0.2" y="32.6" z="0" yaw="87.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="37" y="104.6" z="0" yaw="-6" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_7" type="SignalizedJunctionLeftTurn">
        <trigger_point x="117.8" y="18.9" z="0" yaw="-91.2" />
      </scenario>
    </scenarios>
  </route>
  <route id="7" town="hillcrest">
    <weathers>
      <weather route_percentage="0" cloudiness="30" precipitation="30" precipitation_deposits="50" wetness="30" wind_intensity="10" sun_azimuth_angle="87" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="113.4" y="39.8" z="0" />
      <position x="86.9" y="80.4" z="0" />
      <position x="41.5" y="100.4" z="0" />
      <position x="15.7" y="102.7" z="0" />
      <position x="-7.3" y="103.9" z="0" />
      <position x="-56.1" y="97.7" z="0" />
      <position x="-72.2" y="85.8" z="0" />
      <position x="-89.6" y="70.9" z="0" />
      <position x="-116.6" y="30.4" z="0" />
      <position x="-117.5" y="19.5" z="0" />
      <position x="-118.8" y="-10.5" z="0" />
      <position x="-101.7" y="-53.6" z="0" />
      <position x="-63.8" y="-82.6" z="0" />
      <position x="-25" y="-106.7" z="0" />
      <position x="-21" y="-107.1" z="0" />
      <position x="2.9" y="-109.5" z="0" />
      <position x="51.4" y="-103.5" z="0" />
      <position x="67.4" y="-91.5" z="0" />
      <position x="86.4" y="-95" z="0" />
      <position x="113.2" y="-137.3" z="0" />
      <position x="128.7" y="-161.7" z="0" />
      <position x="142.5" y="-163.7" z="0" />
      <position x="181.5" y="-132.6" z="0" />
      <position x="212.9" y="-93.8" z="0" />
      <position x="228.2" y="-46.9" z="0" />
      <position x="229" y="-33.9" z="0" />
      <position x="219" y="-23.9" z="0" />
      <position x="169.2" y="-19.8" z="0" />
      <position x="125.3" y="-16.1" z="0" />
      <position x="103" y="-10.7" z="0" />
      <position x="68.2" y="-7.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="90.9" y="77.4" z="0" yaw="141" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="-95.6" y="65.5" z="0" yaw="-137.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-118.5" y="-29.5" z="0" yaw="-84.6" />
      </scenario>
      <scenario name="HardBreakRoute_4" type="HardBreakRoute">
        <trigger_point x="3.9" y="-109.6" z="0" yaw="-5.6" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="98.7" y="-114.5" z="0" yaw="-57.6" />
      </scenario>
      <scenario name="ParkedObstacle_6" type="ParkedObstacle">
        <trigger_point x="162.1" y="-150" z="0" yaw="37.1" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_7" type="SignalizedJunctionRightTurn">
        <trigger_point x="228.1" y="-48.9" z="0" yaw="83.9" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_8" type="OppositeVehicleRunningRedLight">
        <trigger_point x="140.3" y="-17.4" z="0" yaw="175.2" />
      </scenario>
    </scenarios>
  </route>
</routes>
